"""Search in hold'em: subgames, bets that the tree lacks, and the agent."""
