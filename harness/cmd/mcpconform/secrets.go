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
// hides even those. An ordinary or short value of a flag is hidden only where it follows that flag.
var (
	ordinaryWords = regexp.MustCompile(`^[./~]*(?:(?:[a-z]{1,12}|v?\d{1,5})(?:[-_./:@=]+|$))*$`)
	packageID     = regexp.MustCompile(`^@[a-z][a-z-]*/[a-z][a-z0-9.-]*(?:@[\w.-]+)?$`)
	flagName      = regexp.MustCompile(`^(?:-[A-Za-z]|--?[a-z]{1,16}(?:[-_.]?[A-Z]?[a-z]{2,16}){0,4}|(?i:bearer|basic))$`)
	secretName    = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|authorization|bearer|key(?:[^a-z]|s?$)|(?:^|[^a-z])(?:auth|sig|pass|pin|dsn)(?:[^a-z]|$)`)
	// loginWord finds user:password@host, and userFlag what takes user:password.
	loginWord = regexp.MustCompile(`^([\w.-]+:)([^@/]+)@[\w.-]+`)
	userFlag  = regexp.MustCompile(`^(?:-u|--user|--login)$`)
	// namedWord finds NAME=, Name: and "name": at the start of a word.
	namedWord = regexp.MustCompile(`^(-{0,2}[A-Za-z][A-Za-z_.-]{0,40})(?:=([^=].*)|:)$`)
	// plainName finds the names whose ordinary value is no secret. The word after a switch is not its value at all.
	plainName = regexp.MustCompile(`^(?:-[AcimqTvy]|(?i:-*(?:` + launcherFlags + `|` + switches + `|` + commonSettings + `)))$`)
	// plainValue finds switches, counts, transports, paths, scripts, and the placeholders of a client's command.
	plainValue = regexp.MustCompile(`^(?:(?i:true|false|on|off|stdio|sse|http|streamable-?http)|v?\d{1,2}|(?:\.{0,2}|~)/[a-z/._-]*|` +
		`[a-z/._-]+\.(?:[cm]?[jt]s|py|jar|dll|rb|php|sh|json|toml|ya?ml)|\{(?:url|tool)\})$`)
	startsWord = regexp.MustCompile(`^\w`)
)

const (
	launcherFlags  = `with|from|package|import|require|loader|project|python|extra|group|filter|workspace|prefix|jar|tags|bin|name|network|pull`
	switches       = `yes|rm|init|silent|quiet|verbose|debug|frozen|locked|offline|headless|read-?only|(?:no|allow|enable|disable|experimental)-[a-z-]+`
	commonSettings = `node_env|log-?level|max-[a-z-]+|(?:[a-z]+[-_])*` +
		`(?:transport|mode|host|port|timeout|dir|directory|folder|root|path|file|repo|repository|browser|lang|language|locale|region|format|limit|size)`
)

// hide registers a secret. One that is too short to be replaced everywhere is still hidden after its name.
func hide(secrets *wire.Secrets, kind, name, value string) {
	secrets.Add(kind, value)
	secrets.AddAfter(kind, name, value)
}

// hideInPlace hides a value after its name, unless it is plainly no secret or a part of it is hidden already.
func hideInPlace(secrets *wire.Secrets, kind, name, value string) {
	plain := plainName.MatchString(name) || plainValue.MatchString(value) || packageID.MatchString(value) || isFile(value) || isAddress(value)
	if !plain && secrets.Redact(value) == value {
		secrets.AddAfter(kind, name, value)
	}
}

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
			hide(secrets, "secret", variable, value)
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
			hide(secrets, "secret", flag, value)
		}
		if user, password, found := strings.Cut(value, ":"); found && userFlag.MatchString(flag) {
			hide(secrets, "password", user+":", password)
		}
		hideWords(secrets, "argument", argv[i])
		switch {
		case isAddress(argv[i]), flag == "--", !joined && flagName.MatchString(value):
		case !joined && isFlag && !strings.Contains(flag, "="), joined && !strings.Contains(flag, " "):
			hideInPlace(secrets, "argument", flag, value)
		case looksRandom(argv[i]):
			hideInPlace(secrets, "argument", argv[i-1], argv[i])
		}
	}
}

// looksRandom reports whether a text is one word, and no ordinary one.
func looksRandom(word string) bool {
	return startsWord.MatchString(word) && !strings.Contains(word, " ") && !ordinaryWords.MatchString(word)
}

// hideWords takes a text apart, since it may be a header, a shell command or JSON.
func hideWords(secrets *wire.Secrets, kind, text string) {
	secrets.Find(text)
	words := strings.Fields(text)
	isJSON := strings.HasPrefix(text, "{") || strings.Contains(text, `={"`)
	if isJSON {
		words = strings.FieldsFunc(strings.ReplaceAll(text, `":`, `:"`), func(r rune) bool { return strings.ContainsRune(`{}[]," `, r) })
	}
	previous := ""
	for i, word := range words {
		if word = strings.Trim(word, `"';`); !isAddress(word) {
			if match := namedWord.FindStringSubmatch(word); match != nil {
				// A colon in the middle of a text is no header's.
				if match[2] == "" && i > 0 && !isJSON && !secretName.MatchString(match[1]) {
					match[1] = ""
				}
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
			if secretName.MatchString(previous) || looksRandom(word) {
				secrets.AddAfter(kind, previous, word)
			}
		case loginWord.MatchString(word):
			login := loginWord.FindStringSubmatch(word)
			hide(secrets, "password", login[1], login[2])
		default:
			hideInPlace(secrets, kind, previous, word)
		}
		previous = ""
	}
}

var addressWord = regexp.MustCompile(`^(?:[\w.-]+=)?([a-z][a-z0-9+]*://.+)`)

func isAddress(word string) bool { return addressWord.MatchString(word) }

// hideAddress hides the user, every value of the query and the fragment, and those parts of the
// path that are no ordinary words. An ordinary user or value is hidden only in its place. Of other text it hides what stands under a secret's usual name.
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
	switch password, hasPassword := parsed.User.Password(); {
	case password != "" && hasPassword:
		hide(secrets, "password", parsed.User.Username()+":", password)
	case ordinaryWords.MatchString(parsed.User.Username()):
		secrets.AddAfter("user", parsed.Scheme+"://", parsed.User.Username())
	default:
		hide(secrets, "user", parsed.Scheme+"://", parsed.User.Username())
	}
	hideQuery(secrets, "?", parsed.RawQuery)
	hideQuery(secrets, "#", parsed.EscapedFragment())
	for segment := range strings.SplitSeq(parsed.EscapedPath(), "/") {
		if decoded, _ := url.PathUnescape(segment); !ordinaryWords.MatchString(decoded) {
			secrets.Add("path", decoded)
		}
	}
}

func hideQuery(secrets *wire.Secrets, start, query string) {
	for pair := range strings.SplitSeq(query, "&") {
		name, value, named := strings.Cut(pair, "=")
		if !named {
			name, value = start, pair
		}
		if ordinaryWords.MatchString(value) && !secretName.MatchString(name) {
			hideInPlace(secrets, "query", name, value)
			continue
		}
		hide(secrets, "query", name, value)
		if decoded, err := url.PathUnescape(value); err == nil {
			secrets.Add("query", decoded)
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
				hide(secrets, "secret", name, value)
			}
			hideWords(secrets, "parameter", value)
			if looksRandom(value) {
				secrets.AddAfter("parameter", name, value)
			}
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
			hide(secrets, "secret", match[1], match[2])
		}
	}
}

var textMember = regexp.MustCompile(`"([\w-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
