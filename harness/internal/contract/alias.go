package contract

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/mcpconform/clients/mcp"
	"example.com/mcpconform/clients/wire"
)

// alias is the name under which an official adapter knows the errand's tool.
type alias struct{ ours, theirs string }

// renaming serves the tool under its alias, which it looks up by the server's host. Situations and
// judges see the tool's own name.
func renaming(aliases *sync.Map) Front {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stored, _ := aliases.Load(r.Host)
			names, known := stored.(alias)
			if !known || r.Method != http.MethodPost {
				next.ServeHTTP(w, r)
				return
			}
			body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.DefaultMaxBody))
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			body = names.inCall(body)
			if r.Header.Get(mcp.HeaderName) == names.theirs {
				r.Header.Set(mcp.HeaderName, names.ours)
			}
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			next.ServeHTTP(renamer{w, names}, r)
		})
	}
}

// inCall renames the tool in a call, and leaves every other byte as the client sent it.
func (a alias) inCall(body []byte) []byte {
	decoder := jsontext.NewDecoder(bytes.NewReader(body))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return body
		}
		if decoder.StackPointer() == "/params/name" && token.String() == a.theirs {
			end := int(decoder.InputOffset())
			start := bytes.LastIndexByte(body[:end-1], '"')
			return bytes.Join([][]byte{body[:start], quoted(a.ours), body[end:]}, nil)
		}
	}
}

func quoted(name string) []byte {
	text, _ := json.Marshal(name) // the names are our own
	return text
}

// renamer renames the tool in lists. Our servers write compact JSON, a message at a time.
type renamer struct {
	http.ResponseWriter
	alias
}

func (w renamer) WriteHeader(status int) {
	w.Header().Del("Content-Length")
	w.ResponseWriter.WriteHeader(status)
}

func (w renamer) Write(p []byte) (int, error) {
	const member = `"name":`
	w.Header().Del("Content-Length")
	renamed := bytes.ReplaceAll(p, append([]byte(member), quoted(w.ours)...), append([]byte(member), quoted(w.theirs)...))
	if _, err := w.ResponseWriter.Write(renamed); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w renamer) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func (w renamer) Unwrap() http.ResponseWriter { return w.ResponseWriter }
