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

- name: yum_repository writes every option
  task:
    yum_repository:
      {reposdir: "{{ scratch }}", name: a, description: A, metalink: l, mirrorlist: m, mirrorlist_expire: 1,
       repo_gpgcheck: true, gpgkey: [k, j], gpgcakey: c, cost: 2, includepkgs: [p, q], include: i,
       module_hotfixes: true, enablegroups: false, skip_if_unavailable: true, protect: true, metadata_expire: 3,
       metadata_expire_filter: never, http_caching: all, countme: true, username: u, password: sesame1, proxy: x,
       proxy_username: v, proxy_password: sesame2, sslcacert: ca, sslclientcert: ce, sslclientkey: ke,
       ssl_check_cert_permissions: true, timeout: 4, retries: 5, bandwidth: 6, throttle: 7, keepalive: true,
       async: true, ip_resolve: 4, failovermethod: priority, deltarpm_percentage: 8, deltarpm_metadata_percentage: 9,
       s3_enabled: true, ui_repoid_vars: z}
  files:
    a.repo: "[a]\nasync = 1\nbandwidth = 6\ncost = 2\ncountme = 1\ndeltarpm_metadata_percentage = 9\n\
      deltarpm_percentage = 8\nenablegroups = 0\nfailovermethod = priority\ngpgcakey = c\ngpgkey = k\n\tj\n\
      http_caching = all\ninclude = i\nincludepkgs = p q\nip_resolve = 4\nkeepalive = 1\nmetadata_expire = 3\n\
      metadata_expire_filter = never\nmetalink = l\nmirrorlist = m\nmirrorlist_expire = 1\nmodule_hotfixes = 1\n\
      name = A\npassword = sesame1\nprotect = 1\nproxy = x\nproxy_password = sesame2\nproxy_username = v\n\
      repo_gpgcheck = 1\nretries = 5\ns3_enabled = 1\nskip_if_unavailable = 1\nssl_check_cert_permissions = 1\n\
      sslcacert = ca\nsslclientcert = ce\nsslclientkey = ke\nthrottle = 7\ntimeout = 4\nui_repoid_vars = z\n\
      username = u\n\n"
