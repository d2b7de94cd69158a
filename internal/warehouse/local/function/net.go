package function

import (
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"tidemark/internal/bq/value"
)

func networks() family {
	fromString := inGo(ipFromString)
	return family{
		"net.ip_from_string":      fromString,
		"net.safe_ip_from_string": safely(fromString),
		"net.ip_to_string":        inGo(ipToString),
		"net.ip_net_mask": inGo(func(c *Call, a args) (value.Value, error) {
			return ipPrefix(c, nil, a.int(0), a.int(1))
		}),
		"net.ip_trunc": inGo(func(c *Call, a args) (value.Value, error) {
			return ipPrefix(c, []byte(a.text(0)), int64(len(a.text(0))), a.int(1))
		}),
		"net.ipv4_from_int64": inGo(ipv4FromInt),
		"net.ipv4_to_int64":   inGo(ipv4ToInt),
		"net.host": inGo(ofHost(func(host string) string { return host }),
			triedFirst(`nullif(regexp_extract($1, '`+plainURL+`', 1), '')`)),
		"net.public_suffix": inGo(ofHost(func(host string) string { return domain(host, 0) })),
		"net.reg_domain":    inGo(ofHost(func(host string) string { return domain(host, 1) })),
	}
}

func ipFromString(_ *Call, a args) (value.Value, error) {
	address, err := netip.ParseAddr(a.text(0))
	if err != nil || address.Zone() != "" {
		return nil, fmt.Errorf("NET.IP_FROM_STRING() encountered an unparseable IP-address: %s", a.text(0))
	}
	return value.Bytes(address.AsSlice()), nil
}

func ipToString(_ *Call, a args) (value.Value, error) {
	address, ok := netip.AddrFromSlice([]byte(a.text(0)))
	if !ok {
		return nil, fmt.Errorf("NET.IP_TO_STRING() encountered an invalid IP address. "+
			"Expected 4 (for IPv4) or 16 (for IPv6) bytes but got %d", len(a.text(0)))
	}
	return value.String(address.String()), nil
}

// ipPrefix returns the first bits of an address; with no address, the mask that keeps them.
func ipPrefix(c *Call, address []byte, size, bits int64) (value.Value, error) {
	switch {
	case size != net.IPv4len && size != net.IPv6len:
		return nil, fmt.Errorf("%s() takes an address of 4 (for IPv4) or 16 (for IPv6) bytes; got %d", c.title(), size)
	case bits < 0 || bits > 8*size:
		return nil, fmt.Errorf("The second argument of %s() must be between 0 and %d; got %d", c.title(), 8*size, bits)
	}
	mask := net.CIDRMask(int(bits), int(8*size))
	for i, b := range address {
		mask[i] &= b
	}
	return value.Bytes(mask), nil
}

func ipv4FromInt(_ *Call, a args) (value.Value, error) {
	if n := a.int(0); n < math.MinInt32 || n > math.MaxUint32 {
		return nil, fmt.Errorf("NET.IPV4_FROM_INT64() encountered an invalid integer IP. Expected range: "+
			"[-0x80000000, 0xFFFFFFFF]; got %d", n)
	}
	return value.Bytes(binary.BigEndian.AppendUint32(nil, uint32(a.int(0)))), nil
}

func ipv4ToInt(_ *Call, a args) (value.Value, error) {
	if size := len(a.text(0)); size != net.IPv4len {
		return nil, fmt.Errorf("NET.IPV4_TO_INT64() encountered a non-IPv4 address. Expected 4 bytes but got %d", size)
	}
	return value.Int(binary.BigEndian.Uint32([]byte(a.text(0)))), nil
}

// plainURL has a scheme, and a host with no user, port or stray dots.
const plainURL = `^[a-z]+://([\w-][\w.-]*[\w-])(?:[/?#]|$)`

// urlHost skips a scheme and a user, and takes what precedes the port or the path.
var urlHost = regexp.MustCompile(
	`^(?:[/\\]{2}|[^:/\\?#]*:[/\\]{2})?(?:[^/\\?#]*@)?((?:\[[^\[\]/\\?#]*[\[\]]?)?[^:/\\?#]*)`)

// ofHost defines a function of a URL's host, whose empty result is NULL.
func ofHost(part func(host string) string) impl {
	return func(_ *Call, a args) (value.Value, error) {
		host := strings.TrimLeft(urlHost.FindStringSubmatch(strings.Trim(a.text(0), asciiSpaces))[1], ".")
		if strings.HasSuffix(host, ".") {
			host = strings.TrimRight(host, ".") + "."
		}
		if text := part(host); text != "" {
			return value.String(text), nil
		}
		return nil, nil
	}
}

// domain returns a host's public suffix with some more labels. Like BigQuery, it ignores the list's private domains.
func domain(host string, more int) string {
	name, err := idna.ToASCII(strings.ToLower(strings.TrimSuffix(host, ".")))
	labels := strings.Split(name, ".")
	if err != nil || slices.Contains(labels, "") {
		return ""
	}
	suffix, listed := publicsuffix.PublicSuffix(name)
	for !listed {
		_, shorter, ok := strings.Cut(suffix, ".")
		if !ok {
			return ""
		}
		suffix, listed = publicsuffix.PublicSuffix(shorter)
	}
	dropped := len(labels) - strings.Count(suffix, ".") - 1 - more
	if dropped < 0 {
		return ""
	}
	return strings.SplitN(host, ".", dropped+1)[dropped]
}
