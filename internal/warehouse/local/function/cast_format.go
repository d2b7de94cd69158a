package function

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/function/printf"
)

func castWithFormat(c *Call, a args) (value.Value, error) {
	zone, err := c.zone(a, 2)
	if err != nil {
		return nil, err
	}
	var text string
	switch from, to, format := c.kind(0), c.Result.Kind, a.text(1); {
	case from == schema.Bytes || to == schema.Bytes:
		return recode(a.text(0), format, to)
	case isTemporal(to):
		today := civil.Reading(c.Now.UnixMicro(), zone)
		if to != schema.Timestamp {
			zone = time.UTC
		}
		instant, err := civil.ParseModel(format, a.text(0), to, zone, today)
		if err != nil {
			return nil, err
		}
		return temporal(instant, to)
	case isTemporal(from):
		text, err = civil.FormatModel(format, moment(a[0], zone), from)
	case from.IsNumber():
		text, err = printf.Model(format, a[0])
	default:
		err = fmt.Errorf("FORMAT is not allowed for cast from %s to %s", from, to)
	}
	return value.String(text), err
}

// codec is a way to write BYTES as a STRING.
type codec struct {
	encode func([]byte) string
	decode func(string) ([]byte, error)
}

func codecNamed(name string) (codec, bool) {
	switch name {
	case "base2":
		return bitCodec(1), true
	case "base8":
		return bitCodec(3), true
	case "base16", "hex":
		return codec{hex.EncodeToString, decodeHex}, true
	case "base32":
		return codec{base32.StdEncoding.EncodeToString, decodeBase32}, true
	case "base64":
		return codec{base64.StdEncoding.EncodeToString, decodeBase64}, true
	case "base64m":
		return codec{encodeMIME, decodeBase64}, true
	}
	return codec{}, false
}

func recode(text, format string, to schema.Kind) (value.Value, error) {
	name := strings.ToLower(format)
	coding, ok := codecNamed(name)
	switch {
	case ok && to == schema.String:
		return value.String(coding.encode([]byte(text))), nil
	case ok:
		data, err := coding.decode(text)
		if err != nil {
			return nil, fmt.Errorf("Failed to decode invalid %s string", name)
		}
		return value.Bytes(data), nil
	case name != "ascii" && name != "utf8" && name != "utf-8":
		return nil, fmt.Errorf("Invalid format '%s'", format)
	case !utf8.ValidString(text) || name == "ascii" && strings.ContainsFunc(text, func(char rune) bool {
		return char > unicode.MaxASCII
	}):
		return nil, fmt.Errorf("The value is not valid %s", strings.ToUpper(name))
	}
	return textValue(text, to), nil
}

func encodeMIME(data []byte) string {
	const bytesPerLine = 57
	var lines []string
	for chunk := range slices.Chunk(data, bytesPerLine) {
		lines = append(lines, base64.StdEncoding.EncodeToString(chunk))
	}
	return strings.Join(lines, "\n")
}

// bitCodec writes the bytes as one number, with digits of so many bits.
func bitCodec(bits int) codec {
	return codec{
		encode: func(data []byte) string {
			if len(data) == 0 {
				return ""
			}
			digits := new(big.Int).SetBytes(data).Text(1 << bits)
			return strings.Repeat("0", (8*len(data)+bits-1)/bits-len(digits)) + digits
		},
		decode: func(text string) ([]byte, error) {
			n, ok := new(big.Int).SetString("0"+text, 1<<bits)
			if !ok {
				return nil, errors.New("invalid digit")
			}
			size := (bits*len(text) - bits + 8) / 8 // the spare bits of the first digit are dropped
			return n.FillBytes(make([]byte, size+1))[1:], nil
		},
	}
}
