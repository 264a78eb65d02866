#!/bin/sh
# A client that does not retry: it writes twice a second, and fails if any write did.
kubectl create configmap client || exit
count=0 status=0
until [ -e "$ROLLCAGE_DONE" ]; do
  count=$((count + 1))
  kubectl patch configmap client --patch "{\"data\": {\"count\": \"$count\"}}" || status=1
  sleep 0.5
done
exit $status
