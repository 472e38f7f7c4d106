"""What each page concludes, in plain sentences, with the checks that lead to it."""
