package main

import (
	"bytes"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/testenv"
)

func TestASignalEndsCheck(t *testing.T) {
	command := sluice(t, "check", "-")
	input, err := command.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	// A pipe holds less than this, so the command has started to read once it is written. The input never ends.
	_, err = input.Write(bytes.Repeat([]byte("#"), 2<<20))
	require.NoError(t, err)
	require.NoError(t, command.Process.Signal(syscall.SIGTERM))

	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	require.Eventually(t, func() bool { return len(ended) == 1 }, testenv.Patience, testenv.Poll)
	var exit *exec.ExitError
	require.ErrorAs(t, <-ended, &exit)
	require.Equal(t, syscall.SIGTERM, exit.Sys().(syscall.WaitStatus).Signal())
}
