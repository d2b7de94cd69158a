package warehousetest

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

// TestMethods plays testdata/methods. A block is a request, its headers and its body, then after => the status and
// what the reply must contain, or after ! must not.
func TestMethods(t *testing.T) {
	project := serve(t, nil) + "/bigquery/v2/projects/demo"
	for block := range strings.SplitSeq(strings.TrimSpace(string(must(os.ReadFile("testdata/methods"))(t))), "\n\n") {
		asked, wanted, _ := strings.Cut(block, "\n=> ")
		status, reply := send(t, project, asked)
		wants := strings.Split(wanted, "\n")
		if !strings.HasPrefix(status, wants[0]) {
			t.Fatalf("%s\ngot %s %s", block, status, reply)
		}
		for _, want := range wants[1:] {
			if want, absent := strings.CutPrefix(want, "! "); strings.Contains(reply, want) == absent {
				t.Errorf("%s\ngot %s", block, reply)
			}
		}
	}
}

func send(t *testing.T, project, text string) (status, reply string) {
	t.Helper()
	head, body, hasBody := strings.Cut(text, "\n{")
	if hasBody {
		body = "{" + body
	}
	lines := strings.Split(head, "\n")
	for strings.HasPrefix(lines[0], "#") {
		lines = lines[1:]
	}
	if strings.Contains(head, "gzip") {
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		must(io.WriteString(zip, body))(t)
		must(0, zip.Close())(t)
		body = packed.String()
	}
	method, path, _ := strings.Cut(lines[0], " ")
	request := must(http.NewRequestWithContext(t.Context(), method, project+path, strings.NewReader(body)))(t)
	for _, header := range lines[1:] {
		name, content, _ := strings.Cut(header, ": ")
		request.Header.Set(name, content)
	}
	response := must(http.DefaultClient.Do(request))(t)
	data := must(io.ReadAll(response.Body))(t)
	must(0, response.Body.Close())(t)
	return response.Status, string(data)
}
