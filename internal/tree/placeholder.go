package tree

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

const (
	varName        = `[A-Za-z_][A-Za-z0-9_]*`
	templateRemedy = "this looks like an unrendered template: render it first (helm template, " +
		"Terraform's templatefile, or whatever fills it in)"
)

var (
	// placeholder has the forms of envsubst, of Flux and the shell with a plain default, and of AWS's samples.
	placeholder  = regexp.MustCompile(`\$\{(` + varName + `)(?::?[-=]([\w./@%-]*))?\}|\$(` + varName + `)|<<(` + varName + `)>>`)
	templateMark = regexp.MustCompile(`\{\{|\{%|%\{|\$\{\s*` + varName + `[^\w}]`)

	// VarName matches what may be the name of a placeholder.
	VarName = regexp.MustCompile(`^` + varName + `$`)
)

// Inside [...] or {...}, the braces of ${NAME} would be YAML's own. Characters
// of private use stand for them while the text is parsed.
var (
	hideBraces = strings.NewReplacer("{", "\uE000", "}", "\uE001")
	showBraces = strings.NewReplacer("\uE000", "{", "\uE001", "}")
)

// Vars are the values of placeholders, by name.
type Vars map[string]string

// Fill replaces placeholders in the text, as envsubst would. It keeps those that have no value,
// in a form that is valid anywhere in YAML.
func (vars Vars) Fill(text []byte) []byte {
	if !bytes.ContainsRune(text, '$') && !bytes.Contains(text, []byte(">>")) {
		return text
	}
	return placeholder.ReplaceAllFunc(text, func(written []byte) []byte {
		parts := placeholder.FindStringSubmatch(string(written))
		if value, given := vars[parts[1]+parts[3]+parts[4]]; given {
			return []byte(value)
		}
		if fallback := parts[2]; fallback != "" && !strings.ContainsAny(fallback[:1], "@%-") { // these would be YAML's own too
			return []byte(fallback)
		}
		return []byte(hideBraces.Replace(parts[0]))
	})
}

// Shown gives the placeholders that Fill kept as they were written.
func Shown(text string) string {
	if !strings.Contains(text, "\uE000") {
		return text
	}
	return showBraces.Replace(text)
}

// Unfilled returns what to do about a placeholder or a template's mark in the text, or "" if it has none.
func Unfilled(text string) (remedy string) {
	if !strings.ContainsAny(text, "$<{") {
		return ""
	}
	if parts := placeholder.FindStringSubmatch(text); parts != nil {
		return fmt.Sprintf("give %s a value with --var %s=VALUE", parts[0], parts[1]+parts[3]+parts[4])
	}
	if templateMark.MatchString(text) {
		return templateRemedy
	}
	return ""
}
