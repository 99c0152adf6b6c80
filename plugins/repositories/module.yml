format: 1
modules:
  - name: apt_repository
    aliases: [ansible.builtin.apt_repository]
    summary: Adds or removes a one-line source of Debian packages.
    description: >-
      It needs no `python3-apt`. If the lists cannot be fetched afterwards, the change is taken back.
      The tests cannot reach Launchpad, so they do not cover fetching a PPA's key.
    check_mode: true
    parameters:
      repo:
        required: true
        description: A line such as `deb https://example.org/apt stable main`, or `ppa:owner/name`.
      state:
        choices: [present, absent]
        default: present
        description: Whether the source should be in use. One that is commented out is turned on.
      filename:
        description: The name of a new source's file in `sources.list.d`, without `.list`. By default it is made from the address.
      mode:
        type: mode
        description: The permissions of the files that change. A new one gets `0644`.
      codename:
        description: The release to take a PPA's packages for, in place of the host's.
      update_cache:
        type: bool
        default: true
        aliases: [update-cache]
        description: Fetch the lists of packages after a change.
      update_cache_retries:
        type: int
        default: 5
        description: How many times to try that.
      update_cache_retry_max_delay:
        type: int
        default: 12
        description: The wait between tries doubles, up to this many seconds.
      validate_certs:
        type: bool
        default: true
        description: Check the certificates of the servers that give a PPA's key.
      install_python_apt:
        type: bool
        default: true
        unread: No Python library is needed.
        description: Makes no difference, as the module needs nothing installed.
    returns:
      repo: The source that was asked for.
      state: The state that was asked for.
      sources_added: The files that were made.
      sources_removed: The files that were left empty, and removed.
    examples: |
      - ansible.builtin.apt_repository:
          repo: deb [signed-by=/etc/apt/keyrings/example.asc] https://example.org/apt stable main
          filename: example
    needs:
      # Its files may be links to anywhere.
      write: [/**]
      connect: ["api.launchpad.net:443"]
      modules: [apt, apt_key]

  - name: deb822_repository
    unread: Each option is written out by its name.
    aliases: [ansible.builtin.deb822_repository]
    summary: Writes or removes a source of Debian packages in the deb822 format, with its key.
    description: It needs no `python3-debian`, and does not fetch the lists of packages. `sources.list(5)` describes each field.
    check_mode: true
    parameters:
      name:
        required: true
        description: The source's name, which its file and its key's file are named after.
      state:
        choices: [present, absent]
        default: present
        description: Whether the source and its downloaded key should exist.
      types:
        type: list
        elements: str
        choices: [deb, deb-src]
        default: [deb]
        description: Binary packages, sources, or both.
      uris:
        type: list
        elements: str
        description: The addresses of the archive.
      suites:
        type: list
        elements: str
        description: The releases, or a path that ends in `/`.
      components:
        type: list
        elements: str
        description: The parts of each release, such as `main`.
      architectures:
        type: list
        elements: str
        description: The architectures to fetch lists for.
      signed_by:
        description: The key, as a URL to download into `/etc/apt/keyrings`, a path, fingerprints, or ASCII armor.
      enabled:
        type: bool
        description: Whether apt uses the source.
      trusted:
        type: bool
        description: Trust the source even without a good signature.
      allow_insecure:
        type: bool
        description: Accept it with no signature.
      allow_weak:
        type: bool
        description: Accept a signature with a weak digest.
      allow_downgrade_to_insecure:
        type: bool
        description: Accept it even if it stops being signed.
      by_hash:
        type: bool
        description: Fetch indexes by their digests.
      pdiffs:
        type: bool
        description: Fetch changes to indexes, instead of whole ones.
      check_date:
        type: bool
        description: Refuse a release that is dated in the future.
      check_valid_until:
        type: bool
        description: Refuse a release that has expired.
      date_max_future:
        type: int
        description: The seconds by which a release may lie in the future.
      inrelease_path:
        description: Another place for the `InRelease` file.
      languages:
        type: list
        elements: str
        description: The translations to fetch.
      targets:
        type: list
        elements: str
        description: The kinds of index to fetch.
      include:
        type: list
        elements: str
        description: The only packages to take from the source.
      exclude:
        type: list
        elements: str
        description: Packages not to take from it.
      mode:
        type: mode
        default: "0644"
        description: The file's permissions.
      install_python_debian:
        type: bool
        default: false
        description: Makes no difference, as the module needs nothing installed.
    exclusive: [[include, exclude]]
    returns:
      repo: The file's text.
      dest: Its path.
      key_filename: The path of the downloaded key, or null.
    examples: |
      - ansible.builtin.deb822_repository:
          name: example
          uris: https://example.org/apt
          suites: stable
          components: main
          signed_by: https://example.org/archive.asc
    needs:
      # Its files may be links to anywhere.
      write: [/**]
      connect: [$signed_by]
      allow: [redirects]

  - name: yum_repository
    unread: Each option is written out by its name.
    aliases: [ansible.builtin.yum_repository]
    summary: Writes or removes a source of RPM packages.
    description: >-
      The repository's section gets exactly the options that the task gives, which `dnf.conf(5)` describes. Comments
      and the rest of the file stay. A file with no section left is removed.
    check_mode: true
    include: [file_attributes]
    parameters:
      name:
        required: true
        description: The repository's ID, which heads its section.
      state:
        choices: [present, absent]
        default: present
        description: Whether the section should exist. To be present, it needs `description`, and `baseurl`, `metalink` or `mirrorlist`.
      file:
        description: The file's name, without `.repo`. By default it is `name`.
      reposdir:
        type: path
        default: /etc/yum.repos.d
        description: The folder of that file.
      description:
        description: The repository's name for people, which is its `name` option.
      baseurl:
        type: list
        elements: str
        description: The addresses of the repository.
      metalink:
        description: The address of a metalink that lists its mirrors.
      mirrorlist:
        description: The address of a list of its mirrors.
      mirrorlist_expire:
        description: How long that list is kept.
      enabled:
        type: bool
        description: Whether it is used.
      gpgcheck:
        type: bool
        description: Check its packages' signatures.
      repo_gpgcheck:
        type: bool
        description: Check its metadata's signature.
      gpgkey:
        type: list
        elements: str
        description: The URLs of its keys.
      gpgcakey:
        description: The URL of a key that vouches for those.
      priority:
        description: Its rank, where the lowest number wins.
      cost:
        description: Its rank among repositories that have the same package.
      exclude:
        type: list
        elements: str
        aliases: [excludepkgs]
        description: Packages not to take from it.
      includepkgs:
        type: list
        elements: str
        description: The only packages to take from it.
      include:
        description: Another configuration file to read.
      module_hotfixes:
        type: bool
        description: Offer its packages even where a module would hide them.
      enablegroups:
        type: bool
        description: Offer its groups.
      skip_if_unavailable:
        type: bool
        description: Carry on without it when it cannot be reached.
      protect:
        type: bool
        description: Keep other repositories from replacing its packages.
      metadata_expire:
        description: How long its metadata is kept.
      metadata_expire_filter:
        choices: [never, "read-only:past", "read-only:present", "read-only:future"]
        description: The commands that may use expired metadata.
      http_caching:
        choices: [all, packages, none]
        description: What proxies may cache.
      countme:
        type: bool
        description: Let its mirrors count this host.
      username:
        description: Who to log in as.
      password:
        secret: true
        description: That user's password.
      proxy:
        description: The proxy to go through, or `_none_`.
      proxy_username:
        description: Who to log in to the proxy as.
      proxy_password:
        secret: true
        description: That user's password.
      sslverify:
        type: bool
        aliases: [validate_certs]
        description: Check the server's certificate.
      sslcacert:
        aliases: [ca_cert]
        description: A file of the authorities to trust.
      sslclientcert:
        aliases: [client_cert]
        description: The certificate to present.
      sslclientkey:
        aliases: [client_key]
        description: That certificate's key.
      ssl_check_cert_permissions:
        type: bool
        description: Skip it for users who cannot read those files.
      timeout:
        description: The seconds to wait for a connection.
      retries:
        description: How many times to try a download.
      bandwidth:
        description: The bytes per second that the network can carry.
      throttle:
        description: The rate to limit downloads to.
      keepalive:
        type: bool
        description: Reuse connections.
      async:
        type: bool
        description: Download in parallel.
      ip_resolve:
        choices: ["4", "6", IPv4, IPv6, whatever]
        description: The kind of address to use.
      failovermethod:
        choices: [roundrobin, priority]
        description: The order to try mirrors in.
      deltarpm_percentage:
        description: The largest delta to use, as a share of its package.
      deltarpm_metadata_percentage:
        description: The largest delta metadata to fetch, as a share of the packages.
      s3_enabled:
        type: bool
        description: It is an S3 bucket, for the plugin that reads those.
      ui_repoid_vars:
        description: The variables to show beside its ID.
    returns:
      repo: The repository's ID.
      state: The state that was asked for.
    examples: |
      - ansible.builtin.yum_repository:
          name: example
          description: Example packages
          baseurl: https://example.org/el/$releasever/$basearch
          gpgkey: https://example.org/RPM-GPG-KEY
          gpgcheck: true
    needs:
      # Its files may be links to anywhere.
      write: [/**]
