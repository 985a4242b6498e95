package main

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/mcpconform/clients/wire"
	"example.com/mcpconform/harness"
	"example.com/mcpconform/harness/login"
)

// What a user gives the command is hidden unless it is plainly no secret: ordinary words, small
// numbers, the name of a flag or a package, or a file that exists. A name that speaks of a secret
// hides even those.
var (
	ordinaryWords = regexp.MustCompile(`^[./~]*(?:(?:[a-z]{1,12}|v?\d{1,5})(?:[-_./:@=]+|$))*$`)
	packageID     = regexp.MustCompile(`^@[a-z][a-z-]*/[a-z][a-z0-9.-]*(?:@[\w.-]+)?$`)
	flagName      = regexp.MustCompile(`^(?:-[A-Za-z]|--?[a-z]{1,16}(?:[-_.]?[A-Z]?[a-z]{2,16}){0,4}|(?i:bearer|basic))$`)
	secretName    = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|authorization|bearer|key(?:[^a-z]|s?$)|(?:^|[^a-z])(?:auth|sig|pass|pin|dsn)(?:[^a-z]|$)`)
	// loginWord finds user:password@host, and userFlag what takes user:password.
	loginWord = regexp.MustCompile(`^[\w.-]+:([^@/]+)@[\w.-]+`)
	userFlag  = regexp.MustCompile(`^(?:-u|--user|--login)$`)
	// namedWord finds NAME=, Name: and "name": at the start of a word.
	namedWord = regexp.MustCompile(`^(-{0,2}[A-Za-z][A-Za-z_.-]{0,40})(?:=([^=].*)|:)$`)
)

// hideSettings registers the secrets among a program's arguments and
// environment, which a server may well repeat in an error or a tool's result.
func hideSettings(secrets *wire.Secrets, argv, environment []string) {
	for _, setting := range environment {
		variable, value, _ := strings.Cut(setting, "=")
		hideAddress(secrets, setting)
		// Short values of other variables, such as a locale, would be replaced all over a report.
		const shortestUnnamed = 12
		switch first, _, _ := strings.Cut(value, string(filepath.ListSeparator)); {
		case isFile(value), filepath.IsAbs(first) && isFile(filepath.Dir(first)) && filepath.Dir(first) != "/":
		case secretName.MatchString(variable):
			secrets.Add("secret", value)
			fallthrough
		case len(value) >= shortestUnnamed:
			hideWords(secrets, "variable", value)
		}
	}
	for i := 1; i < len(argv); i++ {
		flag, value, joined := strings.Cut(argv[i], "=")
		if !joined {
			flag, value = argv[i-1], argv[i]
		}
		isFlag := joined || strings.HasPrefix(flag, "-")
		if isFlag && secretName.MatchString(flag) && !isFile(value) && !flagName.MatchString(value) {
			secrets.Add("secret", value)
		}
		if _, password, found := strings.Cut(value, ":"); found && userFlag.MatchString(flag) {
			secrets.Add("password", password)
		}
		hideWords(secrets, "argument", argv[i])
	}
}

// hideWords takes a text apart, since it may be a header, a shell command or JSON.
func hideWords(secrets *wire.Secrets, kind, text string) {
	secrets.Find(text)
	words := strings.Fields(text)
	if strings.HasPrefix(text, "{") || strings.Contains(text, `={"`) {
		words = strings.FieldsFunc(strings.ReplaceAll(text, `":`, `:"`), func(r rune) bool { return strings.ContainsRune(`{}[]," `, r) })
	}
	previous := ""
	for _, word := range words {
		if word = strings.Trim(word, `"'`); !isAddress(word) {
			if match := namedWord.FindStringSubmatch(word); match != nil {
				previous, word = match[1], strings.Trim(match[2], `"'`)
			}
		}
		switch {
		case word == "":
			continue
		case flagName.MatchString(word):
			previous = word
			continue
		case isFile(word):
		case isAddress(word):
			hideAddress(secrets, word)
		case secretName.MatchString(previous), !ordinaryWords.MatchString(word) && !packageID.MatchString(word):
			secrets.Add(kind, word)
		case loginWord.MatchString(word):
			secrets.Add("password", loginWord.FindStringSubmatch(word)[1])
		}
		previous = ""
	}
}

var addressWord = regexp.MustCompile(`^(?:[\w.-]+=)?([a-z][a-z0-9+]*://.+)`)

func isAddress(word string) bool { return addressWord.MatchString(word) }

// hideAddress hides the user, every value of the query and the fragment, and those parts of the
// path that are no ordinary words. Of other text it hides what stands under a secret's usual name.
func hideAddress(secrets *wire.Secrets, text string) {
	secrets.Find(text)
	match := addressWord.FindStringSubmatch(text)
	if match == nil {
		return
	}
	parsed, err := url.Parse(match[1])
	if err != nil {
		secrets.Add("address", match[1])
		return
	}
	password, hasPassword := parsed.User.Password()
	if secrets.Add("password", password); !hasPassword {
		secrets.Add("user", parsed.User.Username())
	}
	for pair := range strings.SplitSeq(parsed.RawQuery+"&"+parsed.EscapedFragment(), "&") {
		value := pair[strings.Index(pair, "=")+1:]
		secrets.Add("query", value)
		if decoded, err := url.PathUnescape(value); err == nil {
			secrets.Add("query", decoded)
		}
	}
	for segment := range strings.SplitSeq(parsed.EscapedPath(), "/") {
		if decoded, _ := url.PathUnescape(segment); !ordinaryWords.MatchString(decoded) {
			secrets.Add("path", decoded)
		}
	}
}

// hideSignIn registers the secrets that the flags for signing in name or hold.
func hideSignIn(secrets *wire.Secrets, config login.Config) {
	secrets.Add("client_secret", config.Identity.Secret)
	for _, token := range []string{config.InitialToken, config.OtherToken, config.ForeignToken} {
		secrets.Add("token", token)
	}
	hideAddress(secrets, config.OtherResource)
	params, _ := url.ParseQuery(config.Params) // The flags have encoded it.
	for _, name := range slices.Sorted(maps.Keys(params)) {
		for _, value := range params[name] {
			if secretName.MatchString(name) {
				secrets.Add("secret", value)
			}
			hideWords(secrets, "parameter", value)
		}
	}
}

// hideToolArguments goes by names alone: a report must show what else a tool was asked.
func hideToolArguments(secrets *wire.Secrets, target *harness.Target) {
	var all []string
	for _, arguments := range target.Tools {
		all = append(all, string(arguments))
	}
	for _, tool := range target.Roles {
		all = append(all, string(tool.Arguments))
	}
	slices.Sort(all)
	for _, match := range textMember.FindAllStringSubmatch(strings.Join(all, "\n"), -1) {
		if secretName.MatchString(match[1]) {
			secrets.Add("secret", match[2])
		}
	}
}

var textMember = regexp.MustCompile(`"([\w-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
