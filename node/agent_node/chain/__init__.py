"""Tips and registration on Ethereum, Solana and Bitcoin, through the owner's own JSON-RPC endpoints."""
