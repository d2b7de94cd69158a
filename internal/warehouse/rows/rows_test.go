package rows_test

import (
	"math"
	"math/big"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/rows"
)

func field(name string, t schema.Type) schema.Field { return schema.Field{Name: name, Type: t} }

var sample = warehouse.Result{
	Columns: schema.Schema{
		field("shop", schema.String.Type()),
		field("n", schema.Int64.Type()),
		field("share", schema.Float64.Type()),
		field("tags",
			schema.ArrayOf(schema.StructOf(field("k", schema.String.Type()), field("price", schema.Numeric.Type())))),
	},
	Rows: [][]value.Value{
		{
			value.String("東京店"), value.Int(-1200), value.Float(0.5), value.Array{
				value.Struct{value.String("a,b"), value.Decimal{Rat: big.NewRat(5, 2)}},
			},
		},
		{value.String("\x1b[2J\u009b\n\""), nil, value.Float(math.Inf(-1)), nil},
		{value.String("=1+1"), value.Int(7), nil, value.Array{}},
		{value.String(""), nil, nil, nil},
	},
}

func write(t *testing.T, w rows.Writer, result warehouse.Result, stats warehouse.Stats) {
	t.Helper()
	err := w.Begin(result.Columns)
	for _, row := range result.Rows {
		if err == nil {
			err = w.Row(row)
		}
	}
	if err == nil {
		err = w.End(stats)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	write(t, rows.NewTable(&out), sample, warehouse.Stats{})
	check(t, out.String(), `
shop                  n      share  tags
────────────────  ─────  ─────────  ────────────────────────
東京店            -1200        0.5  [{k: "a,b", price: 2.5}]
\x1b[2J\u009b\n"   NULL  -Infinity  []
=1+1                  7       NULL  []
                   NULL       NULL  []
`)
}

func TestJSON(t *testing.T) {
	var out strings.Builder
	read := warehouse.Read{
		Table: catalog.Name{Project: "p", Dataset: "d", Object: "t"}, PartitionsRead: 2, PartitionsTotal: 91,
	}
	write(t, rows.NewJSON(&out), sample, warehouse.Stats{
		BytesProcessed: 8, BytesBilled: 9, Reads: []warehouse.Read{read},
	})
	check(t, out.String(), `
{"schema":[{"name":"shop","type":"STRING","mode":"NULLABLE","fields":[]},`+
		`{"name":"n","type":"INT64","mode":"NULLABLE","fields":[]},`+
		`{"name":"share","type":"FLOAT64","mode":"NULLABLE","fields":[]},`+
		`{"name":"tags","type":"STRUCT","mode":"REPEATED","fields":[`+
		`{"name":"k","type":"STRING","mode":"NULLABLE","fields":[]},`+
		`{"name":"price","type":"NUMERIC","mode":"NULLABLE","fields":[]}]}],
"rows":[
["東京店","-1200",0.5,[["a,b","2.5"]]],
["\u001b[2J\u009b\n\"",null,"-Infinity",[]],
["=1+1","7",null,[]],
["",null,null,[]]],
"stats":{"bytesProcessed":8,"bytesBilled":9,"reads":[{"table":"p.d.t","partitionsRead":2,"partitionsTotal":91}]}}
`)
	if !json.Valid([]byte(out.String())) {
		t.Error("that is not JSON")
	}
}

func TestJSONOfAScriptWithNoResult(t *testing.T) {
	var out strings.Builder
	if err := rows.NewJSON(&out).End(warehouse.Stats{}); err != nil {
		t.Fatal(err)
	}
	check(t, out.String(), `{"schema":[],`+"\n"+`"rows":[],`+"\n"+
		`"stats":{"bytesProcessed":0,"bytesBilled":0,"reads":[]}}`+"\n")
}

func TestCSV(t *testing.T) {
	var out strings.Builder
	w := rows.NewCSV(&out)
	w.Terminal = true
	write(t, w, sample, warehouse.Stats{})
	check(t, out.String(), `
shop,n,share,tags
東京店,-1200,0.5,"[[""a,b"",""2.5""]]"
"\x1b[2J\u009b\n""",,-Infinity,[]
'=1+1,7,,[]
"",,,[]
`)
	if w.Defused != 1 {
		t.Errorf("%d cells were counted as defused", w.Defused)
	}

	out.Reset()
	w = rows.NewCSV(&out)
	w.Verbatim = true
	write(t, w, warehouse.Result{
		Columns: sample.Columns[:1], Rows: [][]value.Value{sample.Rows[1][:1], sample.Rows[2][:1]},
	}, warehouse.Stats{})
	check(t, out.String(), "shop\n\"\x1b[2J\u009b\n\"\"\"\n=1+1\n")
}

func TestEveryWriterStreams(t *testing.T) {
	var out strings.Builder
	for _, w := range []rows.Writer{rows.NewTable(&out), rows.NewJSON(&out), rows.NewCSV(&out)} {
		out.Reset()
		err := w.Begin(sample.Columns)
		for i := 0; i < 5000 && err == nil; i++ {
			err = w.Row(sample.Rows[0])
		}
		if lines := strings.Count(out.String(), "\n"); err != nil || lines < 4800 {
			t.Errorf("%T wrote %d of 5000 rows before the end; error %v", w, lines, err)
		}
	}
}
