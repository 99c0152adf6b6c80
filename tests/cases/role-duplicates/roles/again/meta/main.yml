allow_duplicates: true
dependencies: [once]
