#!/bin/sh
# A Stop hook for Claude Code. Work that `signoff verify` cannot prove goes back to the agent, once.
# Its arguments are passed on to `signoff verify`. docs/proof.md says how to install it.

event=$(cat)
cd "${CLAUDE_PROJECT_DIR:-.}" || exit 1

# A turn that left the tree as it was last verified costs nothing.
stamp=$(git rev-parse --git-path signoff-verified) || exit 1
tree=$({
  git rev-parse HEAD
  git diff HEAD
  git ls-files --others --exclude-standard
  git ls-files --others --exclude-standard | git hash-object --stdin-paths
} 2>/dev/null | git hash-object --stdin)
[ "$tree" != "$(cat "$stamp" 2>/dev/null)" ] || exit 0

receipt=$(signoff verify "$@" 2>&1 </dev/null)
status=$?
case $status in
  0 | 4 | 5) echo "$tree" >"$stamp" ;;
  *) printf '%s\n' "$receipt" >&2 && exit 1 ;;
esac
[ $status != 0 ] || exit 0

# Exit 2 hands this text to the agent. Exit 1 shows it to you, and lets the agent stop.
printf '%s\n' "$receipt" >&2
if printf '%s' "$event" | grep -q '"stop_hook_active": *true'; then exit 1; fi
echo "Cure each finding, or say why it should stay. Do not weaken a test or a check." >&2
exit 2
