package server

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/schema"
	"tidemark/internal/warehouse"
)

// headed copies a CSV file with the columns' names in place of its leading rows. BigQuery
// takes values by position, and the warehouse by the header. The caller discards the copy.
func headed(path string, config *bq.JobConfigurationLoad, columns schema.Schema) (*upload, error) {
	separator := strings.NewReplacer(`\t`, "\t", "tab", "\t").Replace(cmp.Or(config.FieldDelimiter, ","))
	if !slices.Contains([]string{",", ";", "\t", "|"}, separator) {
		return nil, warehouse.Unsupportedf("the fieldDelimiter %q", separator)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it is only read
	var data io.Reader
	if data, err = gzip.NewReader(file); err != nil {
		data = io.NewSectionReader(file, 0, maxUpload)
	}
	lines := bufio.NewReader(transform.NewReader(data, unicode.BOMOverride(transform.Nop)))
	for skipped := int64(0); skipped < config.SkipLeadingRows; {
		_, err := lines.ReadSlice('\n')
		if err == nil {
			skipped++
		} else if !errors.Is(err, bufio.ErrBufferFull) { // the copying meets it again
			break
		}
	}
	copied := &upload{}
	if copied.file, err = os.CreateTemp("", "tidemark-upload-*.csv"); err != nil {
		return nil, err
	}
	if err := copied.receive(
		io.MultiReader(strings.NewReader(strings.Join(columns.Names(), separator)+"\n"), lines)); err != nil {
		copied.discard()
		return nil, err
	}
	return copied, nil
}
