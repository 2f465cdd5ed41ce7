package harness

import (
	"io"
	"os"
	"os/exec"
)

// loginShell gives bash a terminal of the node's own, so that Ctrl-C stays in the node.
const loginShell = "cd /root; HOME=/root TERM=xterm SHELL=/bin/bash exec script --quiet /dev/null"

// Shell connects this process's terminal to a shell in the Machine, until the
// user leaves it. After a reboot it opens another.
func (m *Machine) Shell() {
	m.t.Helper()
	for {
		boots := m.Boots()
		shell := m.command(m.inside(Command{Args: []string{"bash", "-c", loginShell}}), os.Stdout, os.Stderr)
		shell.Stdin = os.Stdin
		check(m.t, m.start(shell))
		_ = shell.Wait() // Its exit code is that of the user's last command.
		m.WaitFor("systemd to answer", func() bool { return m.Bash(systemdIsUp).OK() })
		if m.Boots() == boots {
			return
		}
	}
}

// Shell connects this process's terminal to a shell in the Guest, until the
// user leaves it or the Guest reboots.
func (g *Guest) Shell() {
	g.t.Helper()
	connection, err := g.send("", loginShell)
	check(g.t, err)
	defer func() { _ = connection.Close() }()

	// Keys go to the Guest's terminal as they are. Without a terminal here, stty fails and changes nothing.
	stty("raw", "-echo")
	defer stty("sane")
	go func() { _, _ = io.Copy(connection, os.Stdin) }()
	_, _ = io.Copy(os.Stdout, connection)
}

func stty(settings ...string) {
	cmd := exec.Command("stty", settings...)
	cmd.Stdin = os.Stdin
	_ = cmd.Run()
}
