gradle --offline -Duser.home="$HOME" run
