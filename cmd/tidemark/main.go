// Command tidemark runs Dataform projects, on BigQuery or in a local warehouse.
package main

import (
	"os"

	"tidemark/internal/ui/cli"
)

func main() {
	os.Exit(cli.Main())
}
