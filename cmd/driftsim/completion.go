package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/scenarios"
)

// addCompletion tells the shell what the commands' arguments and flags take.
func addCompletion(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		switch {
		case strings.Contains(cmd.Use, "INPUT"):
			cmd.ValidArgsFunction = completeInput
		case cmd.Name() == "examples":
			cmd.ValidArgs = exampleChoices("")
		case cmd.Use == cmd.Name() && !cmd.HasFlags():
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		for name, complete := range map[string]cobra.CompletionFunc{
			"budget":   offer("1", "10%", "25%"),
			"interval": offer("0s", "5m", "15m", "1h"),
			"out":      cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		} {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails for a flag that the command lacks
		}
	}
	root.InitDefaultCompletionCmd()
	script, _, _ := root.Find([]string{"completion"})
	script.Short = "Print a script that completes commands, flags and examples in your shell"
	script.Example = `  source <(driftsim completion bash)
  driftsim completion fish > ~/.config/fish/completions/driftsim.fish`
	// Left alone, cobra answers an unknown shell with its help and status 0, for the shell to run.
	script.Args, script.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return usageError(cmd, errors.New("no shell: give bash, zsh, fish or powershell"))
	}
}

func offer(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completeInput offers examples only where no file matches. Shells look for
// files only when they are offered nothing, so an example would hide them.
func completeInput(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	entries, _ := os.ReadDir(".") // a folder that cannot be read has no files to hide
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), typed) && !strings.HasPrefix(entry.Name(), ".") {
			return nil, cobra.ShellCompDirectiveDefault
		}
	}
	return exampleChoices(typed), cobra.ShellCompDirectiveDefault
}

func exampleChoices(typed string) (choices []string) {
	for _, example := range scenarios.Examples() {
		if strings.HasPrefix(example.Name, typed) {
			choices = append(choices, cobra.CompletionWithDesc(example.Name, example.Summary))
		}
	}
	return choices
}
