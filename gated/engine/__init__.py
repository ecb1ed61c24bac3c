"""The rules that hold under every policy: one transaction a call, leases, votes and pay."""
