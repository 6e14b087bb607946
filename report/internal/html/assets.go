package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"github.com/samber/lo"
)

// The folder uplot holds the minified build of uPlot 1.6.32 and its licence, unchanged from its npm package.
//
//go:embed script style uplot
var files embed.FS

// assets are what every page holds, whatever it reports.
type assets struct {
	Style           template.CSS
	Library, Script template.JS
	Licence         string
	// Policy is a Content-Security-Policy that allows these and nothing else, and no string to become markup.
	Policy string
}

func loadAssets() assets {
	style := joined("uplot/", "uPlot.min.css") +
		joined("style/", "theme.css", "layout.css", "tables.css", "figures.css", "time.css")
	library := joined("uplot/", "uPlot.iife.min.js")
	// The files make one module, so each sees the others' names. Those that others need as they load come first.
	script := joined("script/", "dom.js", "state.js", "format.js", "clock.js", "redraw.js", "zoom.js", "names.js",
		"table.js", "copy.js", "chart.js", "lanes.js", "waits.js", "nodes.js", "comparison.js", "details.js",
		"panel.js", "course.js", "settings.js", "enhance.js", "navigation.js", "main.js")
	return assets{
		Style: template.CSS(style), Library: template.JS(library), Script: template.JS(script),
		Licence: joined("uplot/", "LICENSE"),
		Policy: fmt.Sprintf("default-src 'none'; script-src %s %s; style-src %s; img-src data:; base-uri 'none'; "+
			"form-action 'none'; require-trusted-types-for 'script'", hash(library), hash(script), hash(style)),
	}
}

// joined ends lines as a browser does before it checks a hash, however Git checked the files out.
func joined(folder string, names ...string) string {
	var text strings.Builder
	for _, name := range names {
		text.Write(lo.Must(files.ReadFile(folder + name)))
		text.WriteByte('\n')
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
