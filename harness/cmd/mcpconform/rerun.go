package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness/report"
)

// addReruns gives each finding the command that checks it alone: the one
// that is running, less its report flags and its secrets.
func addReruns(cmd *cobra.Command, program []string, secrets *wire.Secrets, results []report.Result) {
	reportFlags := &cobra.Command{}
	new(reporting).register(reportFlags)
	words := strings.Fields(cmd.CommandPath())
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if reportFlags.Flags().Lookup(flag.Name) == nil {
			words = append(words, flagWords(flag)...)
		}
	})
	if len(program) > 0 {
		program = append([]string{"--"}, program...)
	}
	for i, result := range results {
		if result.Status == report.Pass || result.Status == report.Skip {
			continue
		}
		selection := []string{"--only", result.ID}
		if result.Revision != report.AnyRevision {
			selection = append(selection, "--revision", result.Revision)
		}
		results[i].Rerun = shellLine(slices.Concat(words, selection, program), secrets)
	}
}

func flagWords(flag *pflag.Flag) []string {
	if flag.NoOptDefVal != "" {
		return []string{strings.TrimSuffix("--"+flag.Name+"="+flag.Value.String(), "="+flag.NoOptDefVal)}
	}
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	var words []string
	for _, value := range values {
		words = append(words, "--"+flag.Name, value)
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellLine quotes words for a POSIX shell, without the secrets in them.
func shellLine(words []string, secrets *wire.Secrets) string {
	for _, word := range words {
		hideAddress(secrets, word)
	}
	quoted := secrets.RedactWords(words)
	for i, word := range quoted {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
