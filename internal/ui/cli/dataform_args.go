package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// swallowsWords annotates a flag that takes every word up to the next flag.
const swallowsWords = "tidemark-swallows-words"

// wordsFlag defines a list flag in Dataform's style: --tags a b, --tags a,b or --tags a --tags b.
func wordsFlag(flags *pflag.FlagSet, list *[]string, name, help string) {
	flags.StringSliceVar(list, name, nil, help)
	flags.Lookup(name).Annotations = map[string][]string{swallowsWords: nil}
}

// dataformArgs rewrites the spellings that Dataform's parser accepts and ours does not:
// --tags a b, --no-json, --json false and --fullRefresh.
func dataformArgs(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil || cmd == root {
		return args
	}
	lookup := func(name string) *pflag.Flag { return cmd.Flag(kebabCase(name)) }

	out := make([]string, 0, len(args))
	operands := []string{"--"} // arguments that only look like flags
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			operands = append(operands, args[i+1:]...)
			break
		}
		spelled, isFlag := strings.CutPrefix(args[i], "--")
		name, value, hasValue := strings.Cut(spelled, "=")
		flag := lookup(name)
		positive, negated := strings.CutPrefix(name, "no-")
		if negated && flag == nil && !hasValue && isBool(lookup(positive)) {
			flag, value, hasValue = lookup(positive), "false", true
		}
		if isFlag && strings.ContainsAny(name, " \n") { // SQL that starts with a comment
			operands = append(operands, args[i])
			continue
		}
		if !isFlag || flag == nil {
			out = append(out, args[i])
			continue
		}

		if !hasValue && i+1 < len(args) {
			next := args[i+1]
			isTruth := isBool(flag) && (next == "true" || next == "false")
			if isTruth || flag.NoOptDefVal == "" && !strings.HasPrefix(next, "--") {
				value, hasValue = next, true
				i++
			}
		}
		if !hasValue {
			out = append(out, "--"+flag.Name)
			continue
		}
		out = append(out, "--"+flag.Name+"="+value)
		_, swallows := flag.Annotations[swallowsWords]
		for swallows && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			i++
			out = append(out, "--"+flag.Name+"="+args[i])
		}
	}
	if len(operands) > 1 {
		return append(out, operands...)
	}
	return out
}

func isBool(flag *pflag.Flag) bool { return flag != nil && flag.Value.Type() == "bool" }

func kebabCase(name string) string {
	var b strings.Builder
	for _, r := range name {
		if 'A' <= r && r <= 'Z' {
			b.WriteByte('-')
			r += 'a' - 'A'
		}
		b.WriteRune(r)
	}
	return b.String()
}
