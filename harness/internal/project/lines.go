package project

import (
	"bytes"

	"github.com/pelletier/go-toml/v2/unstable"
)

// place names a key at the top of the file, where caseNumber is 0, or in a case. The empty key is the case's heading.
type place struct {
	caseNumber int
	key        string
}

// keyLines finds the line on which each key of a valid document first stands.
func keyLines(document []byte) map[place]int {
	lines := map[place]int{}
	var parser unstable.Parser
	parser.Reset(document)
	var cases, counted int
	var table []string
	line := 1
	for parser.NextExpression() {
		expression := parser.Expression()
		var path []string
		for parts := expression.Key(); parts.Next(); {
			offset := int(parts.Node().Raw.Offset)
			line, counted = line+bytes.Count(document[counted:offset], []byte("\n")), offset
			path = append(path, string(parts.Node().Data))
		}
		if expression.Kind == unstable.KeyValue {
			path = append(table[:len(table):len(table)], path...)
		} else {
			table = path
		}
		at := place{key: path[0]}
		switch {
		case path[0] == caseKey && len(path) > 1:
			at = place{cases, path[1]}
		case path[0] == caseKey && expression.Kind == unstable.ArrayTable:
			cases++
			at = place{caseNumber: cases}
		}
		if lines[at] == 0 {
			lines[at] = line
		}
	}
	return lines
}
