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
is_again() { printf '%s' "$event" | grep -q '"stop_hook_active": *true'; }
if [ "$tree" = "$(head -n 1 "$stamp" 2>/dev/null)" ]; then
  # If the agent only answered the findings, you still see them.
  receipt=$(tail -n +2 "$stamp")
  if [ -n "$receipt" ] && is_again; then printf '%s\n' "$receipt" >&2 && exit 1; fi
  exit 0
fi

receipt=$(signoff verify "$@" 2>&1 </dev/null)
status=$?
case $status in
  0) echo "$tree" >"$stamp" && exit 0 ;;
  4 | 5) printf '%s\n' "$tree" "$receipt" >"$stamp" ;;
  *) printf '%s\n' "$receipt" >&2 && exit 1 ;;
esac

# Exit 2 hands this text to the agent. Exit 1 shows it to you, and lets the agent stop.
printf '%s\n' "$receipt" >&2
if is_again; then exit 1; fi
echo "Cure each finding, or say why it should stay. Do not weaken a test or a check." >&2
exit 2
