package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"example.com/mcpconform/server/internal/site"
)

// ServeHTTP serves MCP, OAuth, REST and the pages.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, room := s.answers.Begin(r.Context())
	defer room.End()
	if s.config.RequestTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.config.RequestTimeout)
		defer cancel()
	}
	r = s.site.Enter(r.WithContext(ctx))
	defer site.Leave(r)
	logging := s.log.Enabled(r.Context(), slog.LevelInfo)
	if !logging && s.metrics == nil {
		s.route(w, r)
		return
	}
	answer, start := &recordedAnswer{ResponseWriter: w, status: http.StatusOK}, time.Now()
	s.route(answer, r)
	took, route := time.Since(start), cmp.Or(r.Pattern, "none")
	if s.metrics != nil {
		s.metrics.CountRequest(route, answer.status, took)
	}
	if logging {
		s.logRequest(r, route, answer.status, took)
	}
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if s.site.Admit(w, r) {
		s.mux.ServeHTTP(w, r)
	}
}

// logRequest leaves out the query, and the path of a refused request: a misconfigured client
// may have put its token in either.
func (s *Server) logRequest(r *http.Request, route string, status int, took time.Duration) {
	level, place := slog.LevelInfo, slog.String("route", route)
	if status < http.StatusMultipleChoices && r.Pattern != "" {
		place = slog.String("path", r.URL.Path)
		if r.URL.Path == "/healthz" || r.URL.Path == "/readyz" {
			level = slog.LevelDebug
		}
	}
	s.log.LogAttrs(r.Context(), level, "request", slog.String("method", loggedMethod(r.Method)), place,
		slog.Int("status", status), slog.Duration("took", took), slog.String("client", site.ClientAddr(r)))
}

func loggedMethod(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions:
		return method
	}
	return "other"
}

type recordedAnswer struct {
	http.ResponseWriter
	status int
}

func (a *recordedAnswer) WriteHeader(status int) {
	a.status = status
	a.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (a *recordedAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

// Metrics shows the server's counters to Prometheus. It is nil without Config.Metrics.
func (s *Server) Metrics() http.Handler {
	if s.metrics == nil {
		return nil
	}
	return s.metrics
}
