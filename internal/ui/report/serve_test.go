package report

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPageIsOnlyForLoopback(t *testing.T) {
	for host, want := range map[string]int{
		"127.0.0.1:8000": http.StatusOK, "localhost:8000": http.StatusOK, "[::1]:8000": http.StatusOK,
		"shop.example:8000": http.StatusForbidden, "localhost.example": http.StatusForbidden, "": http.StatusForbidden,
	} {
		request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = host
		Handler("secret").ServeHTTP(reply, request)
		if reply.Code != want || strings.Contains(reply.Body.String(), "secret") != (want == http.StatusOK) {
			t.Errorf("Host %q: %d %q, want %d", host, reply.Code, reply.Body, want)
		}
	}
}
