package page

import (
	"regexp"
	"strings"
	"testing"
)

func TestDataCannotEndItsElement(t *testing.T) {
	html, err := HTML(&Data{Project: "</script><script>alert(1)\xff"})
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(html, "<script>alert") {
		t.Error("the project's name is markup")
	}
	if !strings.Contains(html, `"models":[]`) {
		t.Error("an empty list is not [], so the page's script could not loop over it")
	}
}

// The modules share one scope once they are joined.
func TestModulesDeclareEachNameOnce(t *testing.T) {
	code, err := script()
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]bool{}
	declaration := regexp.MustCompile(`(?m)^(?:export )?(?:async )?(?:function|class|const|let) (\w+)`)
	for _, match := range declaration.FindAllStringSubmatch(code, -1) {
		if declared[match[1]] {
			t.Errorf("%s is declared twice", match[1])
		}
		declared[match[1]] = true
	}
	if len(declared) == 0 {
		t.Error("no declarations were found")
	}
}
