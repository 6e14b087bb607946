// Package browsertest drives a headless Chromium for tests, over the DevTools protocol on a pipe.
package browsertest

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience is how long Chromium may take over one answer before it counts as hung.
const patience = 2 * time.Minute

// Browser is a running Chromium. Only one test may use it at a time.
type Browser struct {
	commands, replies *os.File
	reader            *bufio.Reader
	lastID            int
	listeners         map[string]func(message) // by session
}

// object is a command's parameters.
type object = map[string]any

// message is a reply if it has an ID, and otherwise an event.
type message struct {
	ID                int
	SessionID, Method string
	Params, Result    json.RawMessage
	Error             *struct{ Message string }
}

// Start runs Chromium until the test ends, or skips the test if there is none.
func Start(t *testing.T) *Browser {
	t.Helper()
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
		"--remote-debugging-pipe", "--user-data-dir=" + t.TempDir()}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it will not start
	}
	chromium := exec.Command(find(t), args...)
	itsInput, commands, err := os.Pipe()
	require.NoError(t, err)
	replies, itsOutput, err := os.Pipe()
	require.NoError(t, err)
	chromium.ExtraFiles = []*os.File{itsInput, itsOutput}
	require.NoError(t, chromium.Start())
	require.NoError(t, itsInput.Close())
	require.NoError(t, itsOutput.Close())
	t.Cleanup(func() {
		_ = commands.Close() // Chromium quits when its pipe closes.
		hung := time.AfterFunc(patience, func() { _ = chromium.Process.Kill() })
		_ = chromium.Wait()
		hung.Stop()
		_ = replies.Close()
	})
	return &Browser{commands: commands, replies: replies, reader: bufio.NewReader(replies),
		listeners: map[string]func(message){}}
}

func find(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no Chromium on PATH")
	return ""
}

// call sends a command and returns its result. An empty session is the browser itself.
func (b *Browser) call(t *testing.T, session, method string, params object) json.RawMessage {
	t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if session != "" {
		command["sessionId"] = session
	}
	text, err := json.Marshal(command)
	require.NoError(t, err)
	_, err = b.commands.Write(append(text, 0))
	require.NoError(t, err)
	for {
		if reply := b.next(t); reply.ID == b.lastID {
			require.Nil(t, reply.Error, method)
			return reply.Result
		}
	}
}

// next reads one message, and shows it to its session's listener.
func (b *Browser) next(t *testing.T) message {
	t.Helper()
	require.NoError(t, b.replies.SetReadDeadline(time.Now().Add(patience)))
	text, err := b.reader.ReadBytes(0)
	require.NoError(t, err)
	m := decode[message](t, text[:len(text)-1])
	if listener := b.listeners[m.SessionID]; listener != nil {
		listener(m)
	}
	return m
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(text, &value), "%s", text)
	return value
}
