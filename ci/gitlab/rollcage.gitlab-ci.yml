# Runs Rollcage in shards on Docker-in-Docker, and merges the reports. docs/qualifying.md explains the variables.
variables:
  ROLLCAGE_REPOSITORY: ""
  ROLLCAGE_REF: main
  ROLLCAGE_RELEASES: ""
  ROLLCAGE_SCENARIOS: smoke

.rollcage:
  stage: test
  image: buildpack-deps:bookworm-scm
  before_script:
    - export PATH="$CI_PROJECT_DIR/.rollcage/bin:$PATH"
    - read -ra scenarios <<<"$ROLLCAGE_SCENARIOS"

rollcage-binary:
  extends: .rollcage
  script:
    - |
      git init --quiet .rollcage/source
      git -C .rollcage/source fetch --depth 1 "${ROLLCAGE_REPOSITORY:?set it to the Git address of Rollcage}" "$ROLLCAGE_REF"
      git -C .rollcage/source checkout --quiet FETCH_HEAD
    # Exit code 1 means that there is no released binary to use. A wrong checksum fails the job.
    - |
      code=0
      .rollcage/source/ci/setup/download.sh .rollcage/bin "$ROLLCAGE_RELEASES" "$ROLLCAGE_REF" || code=$?
      if [ $code = 1 ]; then .rollcage/source/ci/setup/compile.sh .rollcage/bin; elif [ $code != 0 ]; then exit $code; fi
    - rollcage validate "${scenarios[@]}"
    - key=$(.rollcage/source/ci/setup/cache-key.sh images "${scenarios[@]}")
    - echo "ROLLCAGE_IMAGES_KEY=$key" >.rollcage/key.env
  artifacts:
    paths: [.rollcage/bin, .rollcage/source/ci/setup]
    reports:
      dotenv: .rollcage/key.env
    expire_in: 1 week

rollcage-run:
  extends: .rollcage
  needs: [rollcage-binary]
  parallel: 2
  timeout: 3h
  services:
    - name: docker:28-dind
      alias: docker
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
    # GitLab caches only what is in the project's folder.
    ROLLCAGE_CACHE: $CI_PROJECT_DIR/.rollcage/cache
  cache:
    key: $ROLLCAGE_IMAGES_KEY-$CI_NODE_INDEX-of-$CI_NODE_TOTAL
    paths: [.rollcage/cache/images]
    when: always
  script:
    - .rollcage/source/ci/setup/tools.sh .rollcage/bin
    - shard=${CI_NODE_INDEX:-1}
    - rollcage run "${scenarios[@]}" --shard "$shard/${CI_NODE_TOTAL:-1}" --out "rollcage-report/shard-$shard"
  artifacts:
    paths: [rollcage-report]
    when: always
    expire_in: 1 week

# It fails if a shard or a run is missing.
rollcage-report:
  extends: .rollcage
  needs: [rollcage-binary, rollcage-run]
  when: always
  script:
    - rollcage report rollcage-report/shard-* --out rollcage-report
  artifacts:
    paths: [rollcage-report]
    reports:
      junit: rollcage-report/junit.xml
    when: always
