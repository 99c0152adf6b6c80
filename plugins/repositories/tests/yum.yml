- name: yum_repository replaces its own section alone
  given: {all.repo: "[shop]\nname=Old\ncost=1\n\n# kept\n[other]\nname=Other\n"}
  task:
    yum_repository: {reposdir: "{{ scratch }}", file: all, name: shop, description: Shop, baseurl: [a, b], enabled: true}
  files: {all.repo: "[shop]\nbaseurl = a\n\tb\nenabled = 1\nname = Shop\n\n# kept\n[other]\nname=Other\n"}

- name: yum_repository removes a file with its last section
  given: {shop.repo: "[shop]\nname=Shop\n"}
  task:
    yum_repository: {reposdir: "{{ scratch }}", name: shop, state: absent}
  files: {shop.repo: null}
