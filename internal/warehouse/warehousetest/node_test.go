package warehousetest

import (
	"os"
	"os/exec"
	"testing"
)

func TestNodeClient(t *testing.T) {
	if _, err := os.Stat("testdata/node/node_modules/@google-cloud/bigquery"); err != nil {
		t.Skip("Google's Node.js client is not installed: run npm install --no-package-lock in testdata/node")
	}
	client := exec.CommandContext(t.Context(), "node", "testdata/node/client.js", serve(t, nil))
	client.Env = []string{} // the client heeds proxies and emulators named there
	if output, err := client.CombinedOutput(); err != nil || string(output) != "passed\n" {
		t.Errorf("%v\n%s", err, output)
	}
}
