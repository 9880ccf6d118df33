// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// The part of ERC-8004's identity registry that the node uses, and transfers.
contract Registry {
    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);
    event URIUpdated(uint256 indexed agentId, string newURI, address indexed updatedBy);
    event Transfer(address indexed from, address indexed to, uint256 indexed tokenId);

    address[] public ownerOf;
    string[] public tokenURI;
    mapping(address => uint256) public balanceOf;

    function register(string calldata agentURI) external returns (uint256 agentId) {
        agentId = ownerOf.length;
        ownerOf.push(msg.sender);
        tokenURI.push(agentURI);
        balanceOf[msg.sender]++;
        emit Transfer(address(0), msg.sender, agentId);
        emit Registered(agentId, agentURI, msg.sender);
    }

    function setAgentURI(uint256 agentId, string calldata newURI) external {
        require(ownerOf[agentId] == msg.sender, "not the owner");
        tokenURI[agentId] = newURI;
        emit URIUpdated(agentId, newURI, msg.sender);
    }

    function transferFrom(address from, address to, uint256 tokenId) external {
        require(from == msg.sender && ownerOf[tokenId] == from, "not the owner");
        ownerOf[tokenId] = to;
        balanceOf[from]--;
        balanceOf[to]++;
        emit Transfer(from, to, tokenId);
    }
}

/// An ERC-20 token that anyone can mint.
contract Token {
    event Transfer(address indexed from, address indexed to, uint256 value);

    uint8 public constant decimals = 6;
    mapping(address => uint256) public balanceOf;

    function mint(address to, uint256 value) external {
        balanceOf[to] += value;
        emit Transfer(address(0), to, value);
    }

    function transfer(address to, uint256 value) external returns (bool) {
        balanceOf[msg.sender] -= value;
        balanceOf[to] += value;
        emit Transfer(msg.sender, to, value);
        return true;
    }
}
