
-- Failed restores of checkpoint sets, and retired sets
