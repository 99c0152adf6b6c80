order: 10
side: playbook
