# Checks each commit, and deploys the default branch. Save it as .gitlab-ci.yml, and set these variables:
#   PLAYBOX_WHEEL     the address of playbox's wheel, or its path in the repository
#   SSH_KNOWN_HOSTS   the hosts' keys, as a variable of type File
#   SSH_PRIVATE_KEY   of type File, protected, and ending in a newline
variables:
  ANSIBLE_FORCE_COLOR: "1"

default:
  # Unlike the slim one, it has ssh and git.
  image: python:3.13
  before_script:
    - pip install "$PLAYBOX_WHEEL"
    - playbox install -r requirements.yml

check:
  stage: test
  script:
    - playbox check --strict -i inventory.ini site.yml

deploy:
  stage: deploy
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: production
  resource_group: production
  script:
    # ssh refuses a key that others can read.
    - chmod 600 "$SSH_PRIVATE_KEY"
    - >
      playbox run -i inventory.ini site.yml --junit report.xml
      --private-key "$SSH_PRIVATE_KEY" --ssh-common-args "-o UserKnownHostsFile=$SSH_KNOWN_HOSTS"
  artifacts:
    when: always
    reports:
      junit: report.xml
