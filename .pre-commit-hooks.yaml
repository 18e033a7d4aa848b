- id: rulegen-check
  name: rulegen check
  description: Prove rule files free of conflicts and broken requirements; with --strict, of warnings too.
  entry: rulegen check
  language: python
  files: \.rules$

- id: rulegen-fmt
  name: rulegen fmt
  description: Rewrite rule files in canonical form.
  entry: rulegen fmt
  language: python
  files: \.rules$
