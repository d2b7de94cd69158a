package english

import "testing"

func TestCounts(t *testing.T) {
	for _, c := range []struct {
		n            int64
		plain, large string
	}{
		{0, "0 rows", "0 rows"},
		{1, "1 row", "1 row"},
		{999, "999 rows", "999 rows"},
		{1000, "1000 rows", "1,000 rows"},
		{123456789, "123456789 rows", "123,456,789 rows"},
	} {
		if plain, large := Count(c.n, "row"), LargeCount(c.n, "row"); plain != c.plain || large != c.large {
			t.Errorf("%d is written %q and %q, want %q and %q", c.n, plain, large, c.plain, c.large)
		}
	}
}
