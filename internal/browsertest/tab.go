package browsertest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Device is how a page is looked at.
type Device struct {
	Width           int
	Dark, NoScripts bool
}

// Tab is an open page.
type Tab struct {
	t            *testing.T
	browser      *Browser
	session, url string
	loaded       bool
	complaints   []string
}

// Open loads a URL. The test fails if the page logs anything, throws, breaks its
// Content-Security-Policy or makes a request, unless the test takes those Complaints.
func (b *Browser) Open(t *testing.T, url string, device Device) *Tab {
	t.Helper()
	target := decode[struct{ TargetID string }](t, b.call(t, "", "Target.createTarget", object{"url": "about:blank"}))
	attached := b.call(t, "", "Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true})
	tab := &Tab{t: t, browser: b, session: decode[struct{ SessionID string }](t, attached).SessionID}
	tab.url, _, _ = strings.Cut(url, "#")
	t.Cleanup(func() {
		assert.Empty(t, tab.Complaints())
		b.call(t, "", "Target.closeTarget", object{"targetId": target.TargetID})
	})
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		tab.call(domain+".enable", object{})
	}
	scheme := "light"
	if device.Dark {
		scheme = "dark"
	}
	tab.call("Emulation.setEmulatedMedia", object{"features": []object{
		{"name": "prefers-color-scheme", "value": scheme}, {"name": "prefers-reduced-motion", "value": "reduce"}}})
	tab.call("Emulation.setDeviceMetricsOverride",
		object{"width": device.Width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
	tab.call("Emulation.setScriptExecutionDisabled", object{"value": device.NoScripts})
	tab.call("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	b.call(t, "", "Browser.grantPermissions",
		object{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}})
	b.listeners[tab.session] = tab.hear
	tab.call("Page.navigate", object{"url": url})
	for !tab.loaded {
		b.next(t)
	}
	if !device.NoScripts {
		tab.Settle()
	}
	return tab
}

func (tab *Tab) call(method string, params object) json.RawMessage {
	tab.t.Helper()
	return tab.browser.call(tab.t, tab.session, method, params)
}

func (tab *Tab) hear(event message) {
	switch event.Method {
	case "Page.loadEventFired":
		tab.loaded = true
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
		tab.complaints = append(tab.complaints, string(event.Params))
	case "Network.requestWillBeSent":
		url := decode[struct{ Request struct{ URL string } }](tab.t, event.Params).Request.URL
		if url != tab.url && !strings.HasPrefix(url, "data:") {
			tab.complaints = append(tab.complaints, "a request for "+url)
		}
	}
}

// Complaints takes what the page has logged, thrown and requested so far.
func (tab *Tab) Complaints() []string {
	taken := tab.complaints
	tab.complaints = nil
	return taken
}

// Eval gives the value of a JavaScript expression, after waiting for it if it is a promise.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	reply := decode[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](tab.t, tab.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true}))
	require.Empty(tab.t, string(reply.ExceptionDetails), expression)
	return reply.Result.Value
}

// Settle waits until the page has drawn what the last action caused.
func (tab *Tab) Settle() {
	tab.t.Helper()
	Eval[bool](tab, `(async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame); })()`)
}

// shown is JavaScript for the visible elements that match a selector.
func shown(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())`, selector)
}

// Texts gives the text of each visible element that matches.
func (tab *Tab) Texts(selector string) []string {
	tab.t.Helper()
	return Eval[[]string](tab, shown(selector)+`.map(e => e.textContent.trim())`)
}

// Text joins the Texts with new lines.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return strings.Join(tab.Texts(selector), "\n")
}

type box struct{ X, Y, Width, Height float64 }

// Reveal scrolls to the first visible element that matches and holds the text.
func (tab *Tab) Reveal(selector, text string) {
	tab.t.Helper()
	tab.locate(selector, text)
}

func (tab *Tab) locate(selector, text string) box {
	tab.t.Helper()
	element := fmt.Sprintf(`%s.find(e => e.textContent.includes(%q))`, shown(selector), text)
	for range 2 { // The page may move things as it scrolls.
		Eval[bool](tab, "void "+element+`.scrollIntoView({block: "nearest", inline: "nearest"})`)
		tab.Settle()
	}
	return Eval[box](tab, element+`.getClientRects()[0].toJSON()`)
}

// Click clicks with the mouse on the first visible element that matches and holds the text.
func (tab *Tab) Click(selector, text string) {
	tab.t.Helper()
	at := tab.locate(selector, text)
	tab.drag(at.X+at.Width/2, at.X+at.Width/2, at.Y+at.Height/2)
}

// Drag drags the mouse across an element, between two shares of its width.
func (tab *Tab) Drag(selector string, from, to float64) {
	tab.t.Helper()
	at := tab.locate(selector, "")
	tab.drag(at.X+from*at.Width, at.X+to*at.Width, at.Y+at.Height/2)
}

func (tab *Tab) drag(from, to, y float64) {
	tab.t.Helper()
	mouse := func(kind string, x float64) {
		tab.call("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
	mouse("mousePressed", from)
	mouse("mouseMoved", to)
	mouse("mouseReleased", to)
	tab.Settle()
}

// Type enters text where the focus is.
func (tab *Tab) Type(text string) {
	tab.t.Helper()
	tab.call("Input.insertText", object{"text": text})
	tab.Settle()
}

// keyCodes has the keys that the browser itself acts on, which it knows only by number.
var keyCodes = map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "End": 35}

// Press presses a key, named as KeyboardEvent.key names it.
func (tab *Tab) Press(key string) {
	tab.t.Helper()
	event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": keyCodes[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	tab.call("Input.dispatchKeyEvent", event)
	tab.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key, "windowsVirtualKeyCode": keyCodes[key]})
	tab.Settle()
}

// Back does what the browser's Back button does, within the page.
func (tab *Tab) Back() {
	tab.t.Helper()
	Eval[bool](tab, `new Promise(done => { addEventListener("popstate", () => done(true)); history.back(); })`)
	tab.Settle()
}
