# Checks each pull request, and deploys the main branch. Save it as .github/workflows/deploy.yml, and set:
#   the variable PLAYBOX_WHEEL     the address of playbox's wheel, or its path in the repository
#   the variable SSH_KNOWN_HOSTS   the hosts' keys
#   the secret SSH_PRIVATE_KEY     in the environment `production`
name: Deploy

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  PLAYBOX_WHEEL: ${{ vars.PLAYBOX_WHEEL }}
  ANSIBLE_FORCE_COLOR: "1"

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx install "$PLAYBOX_WHEEL"
      - run: playbox install -r requirements.yml
      - run: playbox check --strict -i inventory.ini site.yml

  deploy:
    needs: check
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    concurrency: production
    steps:
      - uses: actions/checkout@v5
      - run: pipx install "$PLAYBOX_WHEEL"
      - run: playbox install -r requirements.yml
      - name: Write the SSH key
        env:
          SSH_PRIVATE_KEY: ${{ secrets.SSH_PRIVATE_KEY }}
          SSH_KNOWN_HOSTS: ${{ vars.SSH_KNOWN_HOSTS }}
        run: |
          umask 077
          printenv SSH_PRIVATE_KEY >"$RUNNER_TEMP/key"
          printenv SSH_KNOWN_HOSTS >"$RUNNER_TEMP/known_hosts"
      - name: Run the playbook
        run: >
          playbox run -i inventory.ini site.yml --junit report.xml
          --private-key "$RUNNER_TEMP/key" --ssh-common-args "-o UserKnownHostsFile=$RUNNER_TEMP/known_hosts"
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.xml
