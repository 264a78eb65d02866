# shellcheck shell=sh
# Gives a node that pulls from elsewhere the images of the run's registry, or takes them away again.
#   load SOURCE NAME       as NAME
#   provide SOURCE NAME    the same, unless the node has that or can pull it
#   remove PREFIX          all that have a name which starts so

images() { env -u HTTP_PROXY -u http_proxy ctr --namespace k8s.io images "$@"; }
case $1 in
  provide) ! images list --quiet | grep --quiet --fixed-strings --line-regexp "$3" && ! timeout 240 crictl pull "$3" >/dev/null 2>&1 || exit 0 ;;
  remove)
    # The runtime has given each a second name, its ID.
    for digest in $(images list | awk -v prefix="$2" 'index($1, prefix) == 1 { print $3 }'); do
      images list | awk -v digest="$digest" '$3 == digest { print $1 }' | xargs --no-run-if-empty ctr --namespace k8s.io images remove
    done
    exit
    ;;
esac
images pull --local --plain-http "$2" >/dev/null
images tag --force "$2" "$3"
images remove "$2"
