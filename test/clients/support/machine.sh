# Runs one test file in new network, mount and process namespaces. The clients find only loopback, no home directory
# or temporary file of this machine, and none of its managed settings.
set -eu
account=$1 homes=$2 project=$3 node=$4 file=$5
USER_ID=4321

ip link set lo up
# The project and Node may lie in a home directory, or where an ordinary user cannot read.
mount -t tmpfs -o mode=755 none /mnt
mkdir /mnt/project /mnt/bin
touch /mnt/bin/node
mount --rbind "$project" /mnt/project
mount --bind "$node" /mnt/bin/node
cd /mnt/project/test/clients
chmod 1777 "$homes"
mount --bind "$homes" /home
mount -t tmpfs none /tmp
for place in /root /run /etc/claude-code /etc/codex /etc/gemini-cli; do
  [ ! -d $place ] || mount -t tmpfs -o mode=755 none $place
done
{ cat /etc/passwd; echo "tester:x:$USER_ID:$USER_ID::/home/tester:/bin/bash"; } >/mnt/passwd
mount --bind /mnt/passwd /etc/passwd

# The tests make their directories in /home, where users have theirs. Codex does not take a home under /tmp.
export TMPDIR=/home PATH="/mnt/bin:$PWD/node_modules/.bin:$PATH"
if [ "$account" = root ]; then
  node "$file"
elif grep -q 4294967295 /proc/self/uid_map; then
  setpriv --reuid $USER_ID --regid $USER_ID --clear-groups node "$file"
else
  unshare --map-user $USER_ID --map-group $USER_ID node "$file"
fi
