package main

import "testing"

func TestOnlyAMoveBehindAnAliasIsExcused(t *testing.T) {
	const moved = "example.com/mcpconform/harness/internal/contract."
	for line, want := range map[string]bool{
		"- ./a.Client: changed from Client to " + moved + "Client":               true,
		"- ./a.Client: changed from Client to " + moved + "Program":              false,
		"- ./a.Run: changed from func(Client) to func(" + moved + "Client, int)": false,
		"- ./a.Run: removed": false,
	} {
		if onlyMoved(line) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}
