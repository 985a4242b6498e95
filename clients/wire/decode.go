package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient lets JSON through that the parsers of real peers accept: repeated names and invalid UTF-8.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode reads a peer's JSON leniently. Beside an error, into holds what came before the fault.
func Decode(data []byte, into any) error { return json.Unmarshal(data, into, Lenient) }
