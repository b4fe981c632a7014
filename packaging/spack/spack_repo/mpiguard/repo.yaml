repo:
  namespace: mpiguard
  api: v2.0
