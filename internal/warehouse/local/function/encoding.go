package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dgryski/go-farm"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/sketch"
)

func encodings() family {
	return family{
		"hll_count.extract": seeingNulls(func(_ *Call, a args) (value.Value, error) {
			if a[0] == nil {
				return value.Int(0), nil
			}
			s, err := sketch.Merge(a[0])
			return s.Count(), err
		}),
		"to_hex":      inGo(encoder(hex.EncodeToString), hexShortcut),
		"to_base32":   inGo(encoder(base32.StdEncoding.EncodeToString)),
		"to_base64":   inGo(encoder(base64.StdEncoding.EncodeToString), as("to_base64($1)")),
		"from_hex":    inGo(decoder(decodeHex)),
		"from_base32": inGo(decoder(decodeBase32)),
		"from_base64": inGo(decoder(decodeBase64)),
		"safe_convert_bytes_to_string": inGo(func(_ *Call, a args) (value.Value, error) {
			return value.String([]rune(a.text(0))), nil
		}),
		"ascii":   inGo(firstCodePoint(unicode.MaxASCII)),
		"unicode": inGo(firstCodePoint(unicode.MaxRune)),
		"chr":     inGo(func(c *Call, a args) (value.Value, error) { return fromCodePoints(c, args{value.Array(a)}) }),
		"to_code_points": inGo(func(_ *Call, a args) (value.Value, error) {
			return arrayOf(a.units(0), func(char rune) value.Value { return value.Int(char) }), nil
		}),
		"code_points_to_string": inGo(fromCodePoints),
		"code_points_to_bytes":  inGo(fromCodePoints),
		"md5":                   inGo(digest(md5.New), as("unhex(md5($1))")),
		"sha1":                  inGo(digest(sha1.New), as("unhex(sha1($1))")),
		"sha256":                inGo(digest(sha256.New), as("unhex(sha256($1))")),
		"sha512":                inGo(digest(sha512.New)),
		"farm_fingerprint": inGo(func(_ *Call, a args) (value.Value, error) {
			return value.Int(farm.Fingerprint64([]byte(a.text(0)))), nil
		}),
		"generate_uuid": native("CAST(uuid() AS VARCHAR)"),
	}
}

// hexShortcut takes the text of a hash as DuckDB makes it, in place of its bytes.
func hexShortcut(c *Call) string {
	if hash, ok := strings.CutPrefix(c.arg(0), "(unhex("); ok {
		return strings.TrimSuffix(hash, "))")
	}
	return "lower(hex(" + c.Args[0].SQL + "))"
}

func encoder(encode func([]byte) string) impl {
	return func(_ *Call, a args) (value.Value, error) { return value.String(encode([]byte(a.text(0)))), nil }
}

func decoder(decode func(string) ([]byte, error)) impl {
	return func(c *Call, a args) (value.Value, error) {
		data, err := decode(a.text(0))
		if err != nil {
			return nil, fmt.Errorf("Failed to decode invalid %s string", strings.TrimPrefix(c.Name, "from_"))
		}
		return value.Bytes(data), nil
	}
}

func decodeHex(text string) ([]byte, error) {
	return hex.DecodeString(strings.Repeat("0", len(text)%2) + text)
}

func decodeBase32(text string) ([]byte, error) {
	if !strings.Contains(text, "=") {
		text += strings.Repeat("=", -len(text)&7)
	}
	return base32.StdEncoding.DecodeString(strings.ToUpper(text))
}

// decodeBase64 lets the text hold white space and lack its padding.
func decodeBase64(text string) ([]byte, error) {
	text = strings.Join(strings.Fields(text), "")
	if strings.Contains(text, "=") {
		return base64.StdEncoding.DecodeString(text)
	}
	return base64.RawStdEncoding.DecodeString(text)
}

func firstCodePoint(largest rune) impl {
	return func(c *Call, a args) (value.Value, error) {
		char, _ := utf8.DecodeRuneInString(a.wide(0) + "\x00")
		if char > largest && c.kind(0) == schema.String {
			return nil, errors.New("Argument to ASCII is not a structurally valid ASCII string")
		}
		return value.Int(char), nil
	}
}

func fromCodePoints(c *Call, a args) (value.Value, error) {
	points := args(a[0].(value.Array))
	if points.hasNull() {
		return nil, nil
	}
	chars := make([]rune, len(points))
	for i := range points {
		switch n := points.int(i); {
		case c.Result.Kind == schema.Bytes && (n < 0 || n > math.MaxUint8):
			return nil, fmt.Errorf("Invalid ASCII value %d", n)
		case n < 0 || n > unicode.MaxRune || !utf8.ValidRune(rune(n)):
			return nil, fmt.Errorf("Invalid codepoint %d", n)
		default:
			chars[i] = rune(n)
		}
	}
	return narrow(string(chars), c.Result.Kind), nil
}

func digest(newHash func() hash.Hash) impl {
	return func(_ *Call, a args) (value.Value, error) {
		h := newHash()
		h.Write([]byte(a.text(0)))
		return value.Bytes(h.Sum(nil)), nil
	}
}
