# In .gitlab-ci.yml, write `include: ci/gitlab-nightly.yml`, then add a pipeline schedule.
# See ci/README.md for what each host needs. The hosts are named in `matrix` and in the last script.

.hmbridge:
  tags: [lab-1]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

hmbridge-build:
  extends: .hmbridge
  stage: build
  timeout: 1h
  script:
    - python ci/nightly.py build
  artifacts:
    paths:
      - "**/build/**/*-signed.hap"
      - "**/build/**/*-signed.hsp"
    expire_in: 1 week

hmbridge-test:
  extends: .hmbridge
  stage: test
  needs: [hmbridge-build]
  parallel:
    matrix:
      - LAB_HOST: [lab-1]
  tags: [$LAB_HOST]
  timeout: 250m
  variables:
    RUNNER_SCRIPT_TIMEOUT: 240m # Less than the job's, which leaves time to upload what was measured.
  script:
    - python ci/nightly.py test $LAB_HOST
  artifacts:
    when: always
    paths: [nightly-results]
    expire_in: 1 week

hmbridge-publish:
  extends: .hmbridge
  stage: .post
  dependencies: [hmbridge-test]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
      when: always
  timeout: 30m
  script:
    - python ci/nightly.py publish lab-1
  artifacts:
    when: always
    paths: [nightly-results]
    reports:
      junit: nightly-results/report/junit.xml
    expire_in: 3 months
