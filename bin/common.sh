# shellcheck shell=bash
# What the scripts in this directory share. They set $project before they source it.

# shellcheck disable=SC2154
cli_classpath_file=$project/cli/target/classpath

die() {
  printf '%s: %s\n' "${0##*/}" "$1" >&2
  exit 1
}

# Prints the newest runtime jar, or nothing.
built_jar() {
  local jar newest=
  for jar in "$project"/{.,runtime/target}/tidemark-runtime-*[0-9T].jar; do
    if [[ -f $jar && (-z $newest || $jar -nt $newest) ]]; then newest=$jar; fi
  done
  printf '%s' "$newest"
}

# Builds these comma-separated modules, and shows Maven's output only if that fails.
build() {
  command -v mvn >/dev/null || die "Tidemark is not built yet, and mvn is not on the PATH. Install Maven."
  echo "Building Tidemark. The first time, Maven downloads its libraries." >&2
  local output
  if ! output=$(cd "$project" && mvn -B -q -Dquick -Dmaven.test.skip -pl "$1" -am package 2>&1 </dev/null); then
    printf '%s\n' "$output" >&2
    die "The build failed. It needs a JDK of version 17 or later, and Maven's repository."
  fi
}

# Replaces this process with a JVM that starts quickly. The arguments are Java's.
run_java() {
  local java=${JAVA_HOME:+$JAVA_HOME/bin/}java options terminals=
  command -v "$java" >/dev/null || die "Cannot run $java. Install Java 17 or later, or mend JAVA_HOME."
  read -ra options <<<"${TIDEMARK_OPTS:-}"
  if [[ -t 1 ]]; then terminals+=1; fi
  if [[ -t 2 ]]; then terminals+=2; fi
  # In the C locale, which cron has, Java cannot spell a file name that is not ASCII.
  if [[ $(locale charmap 2>/dev/null) =~ ^(ANSI_X3.4-1968|US-ASCII|)$ ]]; then export LC_ALL=C.UTF-8; fi
  exec "$java" -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Dtidemark.terminals=$terminals \
    ${options[@]+"${options[@]}"} "$@"
}
