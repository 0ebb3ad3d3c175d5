# Java takes the home folder from the user's account, and not from $HOME.
GRADLE_USER_HOME=${GRADLE_USER_HOME:-$HOME/.gradle} gradle --offline run
