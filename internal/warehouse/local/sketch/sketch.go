// Package sketch stands in for the HyperLogLog++ sketches of HLL_COUNT. It keeps a hash of every distinct
// value, so its counts are exact, which is within any sketch's error. Its bytes are not BigQuery's.
package sketch

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/dgryski/go-farm"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// A sketch is the mark, the name of its values' type, a zero byte, and sorted hashes of eight bytes.
const (
	mark         = "tidemark-sketch-1:"
	bigQueryMark = "\x08\x70"
	hashSize     = 8
)

// Sketch is a set of values of one type.
type Sketch struct {
	kind   schema.Kind
	hashes []uint64
}

// Of returns the sketch of some values that are not NULL.
func Of(values value.Array, kind schema.Kind) Sketch {
	s := Sketch{kind: kind}
	for _, v := range values {
		s.hashes = append(s.hashes, farm.Fingerprint64([]byte(value.Text(v))))
	}
	return s.distinct()
}

func (s Sketch) distinct() Sketch {
	slices.Sort(s.hashes)
	s.hashes = slices.Compact(s.hashes)
	return s
}

// Merge reads and unites sketches, which are BYTES.
func Merge(sketches ...value.Value) (Sketch, error) {
	var merged Sketch
	for _, v := range sketches {
		data := string(v.(value.Bytes))
		if strings.HasPrefix(data, bigQueryMark) {
			return merged, warehouse.Unsupportedf("sketches that BigQuery has made")
		}
		body, marked := strings.CutPrefix(data, mark)
		kind, hashes, _ := strings.Cut(body, "\x00")
		if !marked || len(hashes)%hashSize != 0 || merged.kind != "" && merged.kind != schema.Kind(kind) {
			return merged, errors.New("Invalid or incompatible sketch in HLL_COUNT")
		}
		merged.kind = schema.Kind(kind)
		for hash := range slices.Chunk([]byte(hashes), hashSize) {
			merged.hashes = append(merged.hashes, binary.BigEndian.Uint64(hash))
		}
	}
	return merged.distinct(), nil
}

// Count returns the number of distinct values.
func (s Sketch) Count() value.Value { return value.Int(len(s.hashes)) }

// Bytes returns the stored form.
func (s Sketch) Bytes() value.Value {
	data := []byte(mark + string(s.kind) + "\x00")
	for _, hash := range s.hashes {
		data = binary.BigEndian.AppendUint64(data, hash)
	}
	return value.Bytes(data)
}
