package testserver

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Handler is the MCP endpoint, at whatever path it is mounted.
func (s *Server) Handler() http.Handler {
	var handler http.Handler = http.HandlerFunc(s.serveHTTP)
	for _, wrap := range s.config.wrappers {
		handler = wrap(handler)
	}
	return handler
}

// Path is where AtPath mounts the endpoint.
const Path = "/mcp"

// AtPath serves an endpoint at Path, with or without a final slash, and nothing else.
func AtPath(endpoint http.Handler) http.Handler {
	routes := http.NewServeMux()
	routes.Handle(Path, endpoint)
	routes.Handle(Path+"/{$}", endpoint)
	return routes
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	if !admitOrigin(w, r) {
		return
	}
	user, known := "", true
	if s.config.Authenticate != nil {
		user, known = s.config.Authenticate(r)
	}
	hasSessions := !s.config.NoSessions && len(s.config.legacy()) > 0
	switch {
	case !known:
		w.Header().Set("WWW-Authenticate", `Bearer realm="testserver"`)
		http.Error(w, "a valid Bearer token is needed", http.StatusUnauthorized)
	case r.Method == http.MethodPost:
		s.post(w, r, user)
	case hasSessions && (r.Method == http.MethodDelete || r.Method == http.MethodGet && !s.config.NoGET):
		session, failure := s.sessionOf(r, user)
		switch {
		case failure != nil:
			refuse(w, failure, nil)
		case r.Method == http.MethodGet:
			session.get(w, r)
		default:
			session.End()
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		w.WriteHeader(http.StatusMethodNotAllowed)
	}
}

// admitOrigin serves pages on loopback only. It answers preflights and refusals itself.
func admitOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	if page, err := url.Parse(origin); err != nil || !isLoopback(page.Hostname()) {
		http.Error(w, "this origin is not allowed", http.StatusForbidden)
		return false
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", sessionHeader+", WWW-Authenticate")
	if r.Method != http.MethodOptions {
		return true
	}
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return false
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func refuse(w http.ResponseWriter, failure *Error, messages []Object) {
	writeJSON(w, failure.Status, Encode(refusal(failure, messages)))
}

func writeJSON(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // a client that has left needs no answer
}

func (s *Server) sessionOf(r *http.Request, user string) (*Session, *Error) {
	id, version := r.Header.Get(sessionHeader), r.Header.Get(versionHeader)
	session := s.Session(id)
	switch {
	case version != "" && !slices.Contains(s.config.legacy(), version):
		return nil, badRequest(InvalidRequest, "%s names no revision with sessions that this server speaks", versionHeader)
	case s.config.NoSessions:
		session = s.newSession(s.ctx, user)
		session.revision = cmp.Or(version, Rev20250326)
	case id == "":
		return nil, badRequest(InvalidRequest, "%s is missing", sessionHeader)
	case session == nil || session.User != user:
		return nil, &Error{Code: SessionNotFound, Message: "there is no such session", Status: http.StatusNotFound}
	}
	return session, nil
}

// sessionFor returns the session in which a POST is served, which may be a new one.
func (s *Server) sessionFor(r *http.Request, user string, message Object) (*Session, *Error) {
	switch {
	case s.config.isModern(message, r.Header):
		// Closing the stream cancels the request.
		session := s.newSession(s.ctx, user)
		context.AfterFunc(r.Context(), session.stop)
		return session, nil
	case message.Text("method") != "initialize":
		return s.sessionOf(r, user)
	case s.config.NoSessions:
		return s.newSession(s.ctx, user), nil
	}
	return s.openSession(user), nil
}

func (s *Server) post(w http.ResponseWriter, r *http.Request, user string) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	messages, batch, failure := parse(text)
	var session *Session
	if failure == nil {
		session, failure = s.sessionFor(r, user, messages[0])
	}
	if failure == nil && batch {
		failure = session.refuseBatch()
	}
	if failure != nil {
		refuse(w, failure, messages)
		return
	}
	stream := session.newStream(PostStream, nil)
	stream.jsonOnly = !strings.Contains(strings.Join(r.Header.Values("Accept"), ","), "text/event-stream")
	work := session.accept(messages, batch, r.Header.Clone(), stream)
	go func() {
		work()
		stream.finish()
	}()
	plain, opened := stream.await(r.Context())
	if messages[0].Text("method") == "initialize" && session.ID != "" {
		if plain != nil && plain.status != 0 {
			defer session.End()
		} else {
			w.Header().Set(sessionHeader, session.ID)
		}
	}
	switch {
	case plain != nil:
		writeJSON(w, cmp.Or(plain.status, http.StatusOK), plain.Data)
	case opened || slices.ContainsFunc(messages, func(m Object) bool { return m.Has("method") && m.Has("id") }):
		stream.serve(r.Context(), w, 0)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

func (s *Session) refuseBatch() *Error {
	if s.Revision() != Rev20250326 {
		return badRequest(InvalidRequest, "only %s has batches", Rev20250326)
	}
	return nil
}

// get opens a standalone stream, or resumes any stream of the session.
func (s *Session) get(w http.ResponseWriter, r *http.Request) {
	last := r.Header.Get("Last-Event-ID")
	if last == "" {
		stream := s.newStream(GetStream, nil)
		stream.Open()
		go s.Server.listening(stream)
		stream.serve(r.Context(), w, 0)
		return
	}
	for _, stream := range s.Streams() {
		if at := slices.IndexFunc(stream.Events(), func(e Event) bool { return e.ID == last }); at >= 0 {
			stream.serve(r.Context(), w, at+1)
			return
		}
	}
	refuse(w, badRequest(InvalidRequest, "this session has had no such event"), nil)
}
